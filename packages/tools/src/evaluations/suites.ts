import { defineTool, ToolError } from "@spangate/core";
import { formatModelRef, paramsSchema } from "@spangate/models";
import { json, time } from "@spangate/store";
import { z } from "zod";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import { longText, modelRefs, modelsInput, scoringInputs, storeIdInput } from "./inputs.ts";
import { findRubric } from "./rubrics.ts";
import { checkPlan } from "./run-plan.ts";
import { nextSlot } from "./schedules.ts";
import {
  findSuite,
  planOf,
  type Suite,
  scheduleSchema,
  suiteNotFound,
  suiteOutput,
  suiteSummaryOutput,
} from "./suite-records.ts";
import { thresholdsSchema } from "./thresholds.ts";

function checkThresholds({ thresholds, expected_output, rubric_id }: Suite): void {
  if (!thresholds.quality_score || expected_output || rubric_id) return;
  throw new ToolError(
    "invalid_input",
    "A quality_score threshold can never pass in a suite that has nothing to score against.",
    "Create the suite with expected_output or rubric_id.",
  );
}

const createBenchmark = defineTool({
  name: "createBenchmark",
  summary: "Save a benchmark suite: a prompt, models and pass thresholds, run on demand or on a schedule.",
  effect: "spend",
  input: z.strictObject({
    name: storedName,
    prompt: longText,
    models: modelsInput,
    ...scoringInputs,
    store_id: storeIdInput,
    schedule: scheduleSchema.default("manual"),
    thresholds: thresholdsSchema.default({}),
    params: paramsSchema.default({}),
  }),
  output: suiteOutput,
  async run({ expected_output, rubric_id, store_id, ...input }, context: EvaluationContext) {
    const db = context.store.state;
    const now = new Date();
    const nextRun = nextSlot(input.schedule, now);
    const rubric = await findRubric(db, rubric_id, modelRefs(input.models));
    const fields = {
      ...input,
      expected_output: expected_output ?? null,
      rubric_id: rubric_id ?? null,
      // Fixed here, so that a suite's scores still compare after its models change.
      judge_model: rubric ? formatModelRef(rubric.judge) : null,
      store_id: store_id ?? null,
      next_run_at: nextRun?.iso ?? null,
      last_run_at: null,
      created_at: time(now).iso,
    };
    const suite = { suite_id: crypto.randomUUID(), ...fields };
    checkThresholds(suite);
    await checkPlan(await planOf(db, suite, "manual"), context);
    await db
      .insertInto("benchmark_suites")
      .values({
        ...fields,
        id: suite.suite_id,
        models: json(suite.models),
        params: json(suite.params),
        thresholds: json(suite.thresholds),
        next_run_at: nextRun,
        created_at: time(now),
        creator: json(context.caller),
      })
      .execute();
    return suite;
  },
});

const listBenchmarks = defineTool({
  name: "listBenchmarks",
  summary: "List the benchmark suites, newest first, with their schedules and last runs.",
  effect: "read",
  input: z.strictObject({}),
  output: z.array(suiteSummaryOutput),
  run: (_, { store }: EvaluationContext) =>
    store.state
      .selectFrom("benchmark_suites")
      .select(["id as suite_id", "name", "models", "schedule", "next_run_at", "last_run_at", "created_at"])
      .orderBy("created_at", "desc")
      .execute(),
});

const getBenchmark = defineTool({
  name: "getBenchmark",
  summary: "Get a benchmark suite's prompt, models, scoring, thresholds and schedule.",
  effect: "read",
  input: z.strictObject({ suite_id: storedName }),
  output: suiteOutput,
  run: ({ suite_id }, { store }: EvaluationContext) => findSuite(store.state, suite_id),
});

const updateBenchmark = defineTool({
  name: "updateBenchmark",
  summary:
    "Replace a benchmark suite's models or thresholds, from its next run. For other changes, create a new suite.",
  effect: "write",
  input: z.strictObject({
    suite_id: storedName,
    models: modelsInput.optional(),
    thresholds: thresholdsSchema.optional(),
  }),
  output: suiteOutput,
  async run({ suite_id, models, thresholds }, context: EvaluationContext) {
    const db = context.store.state;
    const suite = await findSuite(db, suite_id);
    if (!models && !thresholds) return suite;
    if (thresholds) checkThresholds({ ...suite, thresholds });
    for (const ref of modelRefs(models ?? {})) await context.models.find(ref);
    await db
      .updateTable("benchmark_suites")
      .set({ models: models && json(models), thresholds: thresholds && json(thresholds) })
      .where("id", "=", suite_id)
      .execute();
    return findSuite(db, suite_id);
  },
});

const deleteBenchmark = defineTool({
  name: "deleteBenchmark",
  summary: "Delete a benchmark suite and its schedule. Its past runs stay.",
  effect: "delete",
  input: z.strictObject({ suite_id: storedName }),
  output: z.object({ suite_id: z.string(), deleted: z.literal(true) }),
  async run({ suite_id }, { store }: EvaluationContext) {
    const deleted = await store.state
      .deleteFrom("benchmark_suites")
      .where("id", "=", suite_id)
      .returning("id")
      .execute();
    if (deleted.length === 0) throw suiteNotFound(suite_id);
    return { suite_id, deleted: true as const };
  },
});

export const suiteTools = [createBenchmark, listBenchmarks, getBenchmark, updateBenchmark, deleteBenchmark];
