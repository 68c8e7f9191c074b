import { defineTool, didYouMean, ToolError } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { canonicalJson } from "../datasets/example.ts";
import { globalId } from "../global-id.ts";
import { identifier } from "../records/identify.ts";
import { storedName, storedObject } from "../records/storable.ts";
import { scoringFromConfigs } from "./annotation-configs.ts";
import { compareRuns, exampleChange, metricChange, type RunPair } from "./compare.ts";
import { findExperiment, type Run, readRuns } from "./read.ts";

const changedExamples = z.array(
  z.object({
    example_id: z.string(),
    input: storedObject,
    reference_output: storedObject,
    base_output: z.unknown(),
    compare_output: z.unknown(),
    base_error: z.string().optional(),
    compare_error: z.string().optional(),
    changes: z.array(exampleChange),
  }),
);

const first = (runs: readonly Run[]): Run => runs[0] as Run;
const firstError = (runs: readonly Run[]): string | undefined => runs.find((run) => run.error)?.error ?? undefined;
const task = (runs: readonly Run[]): string => canonicalJson([first(runs).input, first(runs).reference_output]);

function showChanges(changed: Map<RunPair<Run>, z.output<typeof exampleChange>[]>): z.output<typeof changedExamples> {
  return [...changed]
    .sort(([a], [b]) => first(a.base).dataset_example_id - first(b.base).dataset_example_id)
    .map(([{ base, compare }, changes]) => ({
      example_id: globalId("DatasetExample", first(base).dataset_example_id),
      input: first(base).input,
      reference_output: first(base).reference_output,
      base_output: first(base).output,
      compare_output: first(compare).output,
      base_error: firstError(base),
      compare_error: firstError(compare),
      changes,
    }));
}

export const compareExperiments = defineTool({
  name: "compareExperiments",
  summary: "Compare two experiments on one dataset: each metric's change, and the examples that got better or worse.",
  effect: "read",
  positional: ["base_experiment_id", "compare_experiment_id"],
  input: z.strictObject({
    base_experiment_id: identifier.describe("Id or name"),
    compare_experiment_id: identifier,
    lower_is_better: z.array(storedName).default([]).describe("Annotation names, besides those whose config says so"),
  }),
  output: z.object({
    base_experiment_id: z.string(),
    compare_experiment_id: z.string(),
    examples: z.object({
      compared: z.int(),
      only_in_base: z.int(),
      only_in_compare: z.int(),
      edited: z.int().describe("Left out, as their input or expected output differs between the two versions"),
    }),
    metrics: z.array(metricChange),
    regressions: changedExamples,
    improvements: changedExamples,
    relabelled: changedExamples.describe("Changed labels that have no score"),
  }),
  async run(input, { store: { db } }: ToolContext) {
    const base = await findExperiment(db, input.base_experiment_id, "base_experiment_id");
    const compare = await findExperiment(db, input.compare_experiment_id, "compare_experiment_id");
    if (base.dataset_id !== compare.dataset_id) {
      throw new ToolError(
        "invalid_input",
        "base_experiment_id and compare_experiment_id ran on different datasets, so they share no example.",
        "Choose two from listExperimentsForDataset.",
      );
    }
    const before = Map.groupBy(await readRuns(db, base.id), (run) => run.dataset_example_id);
    const after = Map.groupBy(await readRuns(db, compare.id), (run) => run.dataset_example_id);
    const shared = [...before].flatMap(([id, runs]) => {
      const others = after.get(id);
      return others ? [{ base: runs, compare: others }] : [];
    });
    const sameVersion = base.dataset_version_id === compare.dataset_version_id;
    const pairs = sameVersion ? shared : shared.filter((pair) => task(pair.base) === task(pair.compare));
    const result = compareRuns(pairs, await scoringFromConfigs(db, input.lower_is_better));

    const names = result.metrics.map(({ name }) => name);
    const unknown = input.lower_is_better.find((name) => !names.includes(name));
    if (unknown !== undefined) {
      throw new ToolError(
        "invalid_input",
        `lower_is_better: neither experiment has a score named "${unknown}".`,
        `${didYouMean(unknown, names)}Their metrics are {${names.join(", ")}}.`,
      );
    }
    return {
      base_experiment_id: globalId("Experiment", base.id),
      compare_experiment_id: globalId("Experiment", compare.id),
      examples: {
        compared: pairs.length,
        only_in_base: before.size - shared.length,
        only_in_compare: after.size - shared.length,
        edited: shared.length - pairs.length,
      },
      metrics: result.metrics,
      regressions: showChanges(result.worse),
      improvements: showChanges(result.better),
      relabelled: showChanges(result.relabelled),
    };
  },
});
