import { defineTool } from "@spangate/core";
import { time } from "@spangate/store";
import { z } from "zod";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import { limitInput, pendingOutput } from "./inputs.ts";
import { submitPlan } from "./run-plan.ts";
import { listRuns, readRun, runNotFound, runOutput, suiteRunFields, summaryOutput } from "./run-records.ts";
import { findSuite, planOf } from "./suite-records.ts";

const triggerBenchmarkRun = defineTool({
  name: "triggerBenchmarkRun",
  summary: "Run a benchmark suite now. Gives a job for pollJob.",
  effect: "spend",
  input: z.strictObject({ suite_id: storedName }),
  output: pendingOutput,
  async run({ suite_id }, context: EvaluationContext) {
    const db = context.store.state;
    const plan = await planOf(db, await findSuite(db, suite_id), "manual");
    const pending = await submitPlan(plan, context);
    await db
      .updateTable("benchmark_suites")
      .set({ last_run_at: time(plan.createdAt) })
      .where("id", "=", suite_id)
      .execute();
    return pending;
  },
});

const listBenchmarkRuns = defineTool({
  name: "listBenchmarkRuns",
  summary: "List a benchmark suite's runs, newest first, with each model's score, cost, latency and pass or fail.",
  effect: "read",
  input: z.strictObject({ suite_id: storedName, limit: limitInput(50, 200) }),
  output: z.array(summaryOutput.extend(suiteRunFields)),
  async run({ suite_id, limit }, { store }: EvaluationContext) {
    const runs = await listRuns(store.state, "benchmark", { limit, suiteId: suite_id });
    // Runs outlive their suite, so only an id with neither is a mistake.
    if (runs.length === 0) await findSuite(store.state, suite_id);
    return runs;
  },
});

const getBenchmarkRun = defineTool({
  name: "getBenchmarkRun",
  summary: "Get one run of a benchmark suite: each model's response, score and missed thresholds.",
  effect: "read",
  input: z.strictObject({ run_id: storedName }),
  output: runOutput.extend(suiteRunFields),
  run: ({ run_id }, { store }: EvaluationContext) => readRun(store.state, "benchmark", run_id),
});

const deleteBenchmarkRun = defineTool({
  name: "deleteBenchmarkRun",
  summary: "Delete one run of a benchmark suite. The suite and the spans of the run's model calls stay.",
  effect: "delete",
  input: z.strictObject({ run_id: storedName }),
  output: z.object({ run_id: z.string(), deleted: z.literal(true) }),
  run: ({ run_id }, { store }: EvaluationContext) =>
    store.state.transaction().execute(async (transaction) => {
      const deleted = await transaction
        .deleteFrom("model_runs")
        .where("id", "=", run_id)
        .where("kind", "=", "benchmark")
        .returning("id")
        .execute();
      if (deleted.length === 0) throw runNotFound("benchmark", run_id);
      // The job's result is a copy of the run.
      await transaction.deleteFrom("jobs").where("id", "=", run_id).execute();
      return { run_id, deleted: true as const };
    }),
});

export const suiteRunTools = [triggerBenchmarkRun, listBenchmarkRuns, getBenchmarkRun, deleteBenchmarkRun];
