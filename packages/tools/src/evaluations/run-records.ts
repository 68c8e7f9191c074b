import { ToolError } from "@spangate/core";
import type { StateDb } from "@spangate/models";
import { json, time } from "@spangate/store";
import { z } from "zod";
import { errorOutput, modelMap } from "./inputs.ts";
import type { RunKind, RunPlan } from "./run-plan.ts";
import { thresholdsSchema } from "./thresholds.ts";

const metricsOutput = z.object({
  provider: z.string(),
  model: z.string(),
  error: errorOutput.nullable(),
  quality_score: z.number().nullable().describe("0 to 100"),
  cost_usd: z.number().nullable(),
  latency_ms: z.number().nullable(),
  passed: z.boolean().nullable().describe("Only in a benchmark run"),
});

const resultOutput = metricsOutput.extend({
  response: z.string().nullable(),
  warnings: z.array(z.string()),
  input_tokens: z.number().nullable(),
  output_tokens: z.number().nullable(),
  scored_by: z.string().nullable().describe("word_match, or the judge as provider:model"),
  annotator_kind: z.enum(["CODE", "LLM"]).nullable().describe("LLM marks a model-labelled score"),
  explanation: z.string().nullable(),
  score_error: errorOutput.nullable(),
  judge_cost_usd: z.number().nullable(),
  failures: z.array(z.string()).describe("The thresholds missed"),
  trace_id: z.string().nullable(),
});
export type ModelResult = z.output<typeof resultOutput>;

export const summaryOutput = z.object({
  prompt_preview: z.string(),
  total_cost_usd: z.number(),
  created_at: z.string(),
  results: z.array(metricsOutput),
});

export const runOutput = z.object({
  prompt: z.string(),
  models: modelMap,
  params: z.record(z.string(), z.number().optional()),
  system_prompt_id: z.string().nullable().describe("The prompt version that was used"),
  expected_output: z.string().nullable(),
  rubric_id: z.string().nullable(),
  store_id: z.string().nullable(),
  chunks: z.array(z.record(z.string(), z.unknown())).describe("What the RAG store added to the prompt"),
  total_cost_usd: z.number().describe("Answers and judges"),
  created_at: z.string(),
  results: z.array(resultOutput),
});

export const suiteRunFields = {
  run_id: z.string(),
  suite_id: z.string(),
  triggered_by: z.enum(["manual", "schedule"]),
  thresholds: thresholdsSchema,
  passed: z.boolean().describe("Whether every model passed"),
};

/** What each kind of run calls its id, and what else only it has. */
interface KindFields {
  comparison: { comparison_id: string };
  evaluation: { evaluation_id: string };
  benchmark: z.output<z.ZodObject<typeof suiteRunFields>>;
}

const listers = { comparison: "listComparisons", evaluation: "listEvaluations", benchmark: "listBenchmarkRuns" };
const kindColumns = ["id", "suite_id", "triggered_by", "thresholds", "passed"] as const;
const PREVIEW_CHARACTERS = 200;

function kindFields<Kind extends RunKind>(
  kind: Kind,
  { id, suite_id, triggered_by, thresholds, passed }: Record<(typeof kindColumns)[number], unknown>,
): KindFields[Kind] {
  const fields =
    kind === "benchmark" ? { run_id: id, suite_id, triggered_by, thresholds, passed } : { [`${kind}_id`]: id };
  return fields as KindFields[Kind];
}

export const runNotFound = (kind: RunKind, id: string): ToolError =>
  new ToolError(
    "not_found",
    `No finished ${kind} run has the id ${id}.`,
    `${listers[kind]} shows the finished ones, and pollJob follows one that is under way.`,
  );

/** A run has its job's id, so a job that resumes after this point stores nothing twice. */
export async function saveRun(
  db: StateDb,
  id: string,
  { plan, chunks, results }: { plan: RunPlan; chunks: readonly unknown[]; results: readonly ModelResult[] },
): Promise<void> {
  const totalUsd = results.reduce((sum, result) => sum + (result.cost_usd ?? 0) + (result.judge_cost_usd ?? 0), 0);
  await db.transaction().execute(async (transaction) => {
    const added = await transaction
      .insertInto("model_runs")
      .values({
        id,
        kind: plan.kind,
        prompt: plan.prompt,
        models: json(plan.models),
        params: json(plan.params ?? {}),
        system_prompt_id: plan.system?.id,
        expected_output: plan.scoring.expected,
        rubric_id: plan.rubricId,
        store_id: plan.storeId,
        chunks: json(chunks),
        suite_id: plan.suite?.id,
        triggered_by: plan.suite?.trigger,
        thresholds: plan.suite && json(plan.suite.thresholds),
        passed: plan.suite && results.every((result) => result.passed),
        total_cost_usd: Number(totalUsd.toPrecision(12)),
        created_at: time(plan.createdAt),
      })
      .onConflict((row) => row.column("id").doNothing())
      .returning("id")
      .executeTakeFirst();
    if (!added) return;
    const rows = results.map((result, position) => ({
      ...result,
      run_id: id,
      position,
      error: result.error && json(result.error),
      score_error: result.score_error && json(result.score_error),
      warnings: json(result.warnings),
      failures: json(result.failures),
    }));
    await transaction.insertInto("model_results").values(rows).execute();
  });
}

export async function readRun<Kind extends RunKind>(
  db: StateDb,
  kind: Kind,
  id: string,
): Promise<KindFields[Kind] & z.output<typeof runOutput>> {
  const run = await db
    .selectFrom("model_runs")
    .select([...kindColumns, ...runOutput.omit({ results: true }).keyof().options])
    .where("id", "=", id)
    .where("kind", "=", kind as RunKind)
    .executeTakeFirst();
  if (!run) throw runNotFound(kind, id);
  const results = await db
    .selectFrom("model_results")
    .select(resultOutput.keyof().options)
    .where("run_id", "=", id)
    .orderBy("position")
    .execute();
  return { ...kindFields(kind, run), ...runOutput.parse({ ...run, results }) };
}

export async function listRuns<Kind extends RunKind>(
  db: StateDb,
  kind: Kind,
  { limit, suiteId }: { limit: number; suiteId?: string },
): Promise<(KindFields[Kind] & z.output<typeof summaryOutput>)[]> {
  const ofKind = db
    .selectFrom("model_runs")
    .select([...kindColumns, "total_cost_usd", "created_at"])
    .select(({ fn, lit }) => fn<string>("substr", ["prompt", lit(1), lit(PREVIEW_CHARACTERS)]).as("prompt_preview"))
    .where("kind", "=", kind as RunKind);
  const runs = await (suiteId ? ofKind.where("suite_id", "=", suiteId) : ofKind)
    .orderBy("created_at", "desc")
    .limit(limit)
    .execute();
  if (runs.length === 0) return [];
  const ids = runs.map(({ id }) => id);
  const metrics = await db
    .selectFrom("model_results")
    .select(["run_id", ...metricsOutput.keyof().options])
    .where("run_id", "in", ids)
    .orderBy("position")
    .execute();
  const byRun = Map.groupBy(metrics, ({ run_id }) => run_id);
  return runs.map((run) => ({
    ...kindFields(kind, run),
    ...summaryOutput.parse({ ...run, results: byRun.get(run.id) ?? [] }),
  }));
}
