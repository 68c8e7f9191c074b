import { ToolError } from "@spangate/core";
import { paramsSchema, parseModelRef, type StateDb } from "@spangate/models";
import { z } from "zod";
import { modelMap, modelRefs } from "./inputs.ts";
import { findRubric } from "./rubrics.ts";
import type { RunPlan } from "./run-plan.ts";
import { thresholdsSchema } from "./thresholds.ts";

export const scheduleSchema = z.enum(["manual", "daily", "4x_daily", "hourly"]);
export type Schedule = z.output<typeof scheduleSchema>;

export const suiteOutput = z.object({
  suite_id: z.string(),
  name: z.string(),
  prompt: z.string(),
  models: modelMap,
  params: paramsSchema,
  expected_output: z.string().nullable(),
  rubric_id: z.string().nullable(),
  judge_model: z.string().nullable(),
  store_id: z.string().nullable(),
  schedule: scheduleSchema,
  thresholds: thresholdsSchema,
  next_run_at: z.string().nullable(),
  last_run_at: z.string().nullable(),
  created_at: z.string(),
});
export type Suite = z.output<typeof suiteOutput>;

export const suiteSummaryOutput = suiteOutput.pick({
  suite_id: true,
  name: true,
  models: true,
  schedule: true,
  next_run_at: true,
  last_run_at: true,
  created_at: true,
});

export const suiteNotFound = (id: string): ToolError =>
  new ToolError("not_found", `No benchmark suite has the id ${id}.`, "listBenchmarks() shows them.");

export async function findSuite(db: StateDb, id: string): Promise<Suite> {
  const row = await db.selectFrom("benchmark_suites").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row) throw suiteNotFound(id);
  return suiteOutput.parse({ ...row, suite_id: id });
}

export async function planOf(db: StateDb, suite: Suite, trigger: "manual" | "schedule"): Promise<RunPlan> {
  const rubricId = suite.rubric_id ?? undefined;
  const rubric = await findRubric(db, rubricId, suite.judge_model ? [parseModelRef(suite.judge_model)] : []);
  return {
    kind: "benchmark",
    prompt: suite.prompt,
    models: suite.models,
    answerers: modelRefs(suite.models).toSorted((a, b) => a.provider.localeCompare(b.provider, "en")),
    params: suite.params,
    scoring: { expected: suite.expected_output ?? undefined, rubric },
    rubricId,
    storeId: suite.store_id ?? undefined,
    suite: { id: suite.suite_id, thresholds: suite.thresholds, trigger },
    createdAt: new Date().toISOString(),
  };
}
