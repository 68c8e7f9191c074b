import { ToolError } from "@spangate/core";
import { insertMany, json, time } from "@spangate/store";
import { z } from "zod";
import { splitNames } from "../datasets/example.ts";
import { datasetChoice, findDatasetVersion } from "../datasets/find.ts";
import { revisionsAt } from "../datasets/read.ts";
import { findSplits } from "../datasets/splits.ts";
import { changeDataset } from "../datasets/versions.ts";
import { type Db, inBatches } from "../records/db.ts";
import { deleted, identifier, newName, rowidOrNone } from "../records/identify.ts";
import { storable, storedName, storedObject, storedText } from "../records/storable.ts";
import { newAnnotation, saveAnnotations } from "./annotate.ts";
import { type Experiment, findExperiment } from "./read.ts";
import { repetitionNumber, runKey, storedRuns } from "./run-keys.ts";
import { completeInterval, timeFields, timesInOrder } from "./times.ts";

export const newExperiment = datasetChoice.extend({
  version_id: identifier.optional().describe("Of the dataset; default: its latest"),
  splits: splitNames.optional(),
  name: newName("Experiment").optional(),
  description: storedText.optional(),
  repetitions: z.int().min(1).max(1000).optional().describe("Runs of each example; default: 1"),
  metadata: storedObject.optional(),
  project_name: storedName.optional().describe("The project that holds its traces"),
});

/** Creates an experiment, pinned to the examples that the dataset's version has. */
export function createExperiment(db: Db, input: z.output<typeof newExperiment>): Promise<Experiment> {
  return changeDataset(db, input, async (trx, dataset) => {
    const version = await findDatasetVersion(trx, dataset, input.version_id);
    const { id } = await trx
      .insertInto("experiments")
      .values({
        dataset_id: dataset.id,
        dataset_version_id: version.id,
        name: input.name ?? `${dataset.name.slice(0, 200).toWellFormed()} ${new Date().toISOString()}`,
        description: input.description,
        repetitions: input.repetitions ?? 1,
        metadata: json(input.metadata ?? {}),
        project_name: input.project_name,
      })
      .returning("id")
      .executeTakeFirstOrThrow();
    const splitIds = await findSplits(trx, [...new Set(input.splits)]);
    await insertMany(
      trx,
      "experiments_dataset_splits",
      splitIds.map((dataset_split_id) => ({ experiment_id: id, dataset_split_id })),
    );
    const examples = revisionsAt(trx, version, splitIds);
    await trx
      .insertInto("experiments_dataset_examples")
      .columns(["experiment_id", "dataset_example_id", "dataset_example_revision_id"])
      .expression(examples.select(({ lit }) => [lit(id).as("experiment"), "e.id as example", "r.id as revision"]))
      .execute();
    const experiment = await findExperiment(trx, id);
    if (experiment.example_count > 0) return experiment;
    throw new ToolError(
      "invalid_input",
      `This version of "${dataset.name}" has no examples${input.splits?.length ? " in those splits" : ""}.`,
      "Add some first: an experiment stays on the version that it started with.",
    );
  });
}

const tokenCount = z.int32().min(0).nullish();

export const newRun = z
  .strictObject({
    example_id: identifier,
    repetition_number: repetitionNumber,
    output: storable(z.unknown()).optional(),
    error: storedText.nullish(),
    ...timeFields,
    latency_ms: z.number().min(0).max(1e10).optional().describe("Stands in for a missing time"),
    trace_id: storedName.nullish(),
    prompt_token_count: tokenCount,
    completion_token_count: tokenCount,
    annotations: z.array(newAnnotation).optional(),
  })
  .check(timesInOrder)
  .refine((run) => run.output !== undefined || run.error, { path: ["output"], error: "A run needs it or an error" });
export type NewRun = z.output<typeof newRun>;

/** Holds the experiment's row for one transaction, so that its writers take turns. */
export function changeExperiment<Result>(
  db: Db,
  id: number,
  change: (db: Db, experiment: { repetitions: number }) => Promise<Result>,
): Promise<Result> {
  return db.transaction().execute(async (trx) => {
    const experiment = await trx
      .updateTable("experiments")
      .set({ updated_at: time() })
      .where("id", "=", id)
      .returning("repetitions")
      .executeTakeFirstOrThrow(deleted("Experiment"));
    return change(trx, experiment);
  });
}

/**
 * Logs runs with their annotations, and gives each one's row id. A run that failed is replaced. One that succeeded is
 * a conflict, or with `keep` stays as it is, for a job that repeats its work after a crash.
 */
export function logRuns(
  db: Db,
  experimentId: number,
  runs: readonly NewRun[],
  { onRepeat }: { readonly onRepeat: "keep" | "refuse" },
): Promise<number[]> {
  return changeExperiment(db, experimentId, async (trx, { repetitions }) => {
    const given = await placeRuns(trx, experimentId, repetitions, runs);
    const exampleIds = given.map(({ dataset_example_id }) => dataset_example_id);
    const stored = await storedRuns(trx, experimentId, exampleIds);
    const succeeded = (key: string): boolean => stored.get(key)?.error === null;
    const repeat = given.findIndex(({ key }) => succeeded(key));
    if (repeat >= 0 && onRepeat === "refuse") {
      throw new ToolError(
        "conflict",
        `runs[${repeat}]: this example and repetition already has a run that succeeded.`,
        "Log it under another repetition_number, or in a new experiment.",
      );
    }

    const fresh = given.filter(({ key }) => !succeeded(key));
    const failedIds = fresh.flatMap(({ key }) => stored.get(key)?.id ?? []);
    await inBatches(failedIds, (batch) => trx.deleteFrom("experiment_runs").where("id", "in", batch).execute());
    const rows = fresh.map(({ run, dataset_example_id, repetition_number }) => ({
      experiment_id: experimentId,
      dataset_example_id,
      repetition_number,
      output: json({ task_output: run.output ?? null }),
      error: run.error || null,
      trace_id: run.trace_id ?? null,
      prompt_token_count: run.prompt_token_count ?? null,
      completion_token_count: run.completion_token_count ?? null,
      ...completeInterval(run),
    }));
    const inserted = await insertMany(trx, "experiment_runs", rows, (insert) =>
      insert.returning(["id", "dataset_example_id", "repetition_number", "error"]),
    );
    for (const row of inserted) stored.set(runKey(row), row);
    const idOf = (key: string): number => stored.get(key)?.id as number;
    await saveAnnotations(
      trx,
      fresh.flatMap(({ run, key, field }) =>
        (run.annotations ?? []).map((annotation, index) => ({
          annotation,
          runId: idOf(key),
          field: `${field}.annotations[${index}]`,
        })),
      ),
    );
    return given.map(({ key }) => idOf(key));
  });
}

interface PlacedRun {
  readonly run: NewRun;
  readonly field: string;
  readonly key: string;
  readonly dataset_example_id: number;
  readonly repetition_number: number;
}

/** Checks that each run has a place of its own among the experiment's examples and repetitions. */
async function placeRuns(
  db: Db,
  experimentId: number,
  repetitions: number,
  runs: readonly NewRun[],
): Promise<PlacedRun[]> {
  const exampleIds = runs.map((run) => rowidOrNone("DatasetExample", run.example_id));
  const rows = await inBatches(exampleIds, (batch) =>
    db
      .selectFrom("experiments_dataset_examples")
      .select("dataset_example_id as id")
      .where("experiment_id", "=", experimentId)
      .where("dataset_example_id", "in", batch)
      .execute(),
  );
  const pinned = new Set(rows.map(({ id }) => id));
  const seen = new Set<string>();
  return runs.map((run, index) => {
    const field = `runs[${index}]`;
    const place = { dataset_example_id: exampleIds[index] as number, repetition_number: run.repetition_number ?? 1 };
    const key = runKey(place);
    if (!pinned.has(place.dataset_example_id)) {
      throw new ToolError(
        "not_found",
        `${field}.example_id: "${run.example_id}" is not among this experiment's examples.`,
        "Read them with getDatasetExamples at the experiment's dataset_version_id.",
      );
    }
    if (place.repetition_number > repetitions) {
      throw new ToolError("invalid_input", `${field}.repetition_number is past the experiment's ${repetitions}.`);
    }
    if (seen.has(key)) {
      throw new ToolError("invalid_input", `${field} repeats an example.`, "Give each its own repetition_number.");
    }
    seen.add(key);
    return { run, field, key, ...place };
  });
}
