import { isObject } from "@spangate/core";
import type { Database, Selectable, SelectQueryBuilder } from "@spangate/store";
import type { Content } from "../datasets/example.ts";
import { type Db, inBatches } from "../records/db.ts";
import { deleted, type Identifier, identify } from "../records/identify.ts";
import { latencyMs } from "./times.ts";

export interface Experiment extends Selectable<Database["experiments"]> {
  readonly example_count: number;
  readonly successful_run_count: number;
  readonly failed_run_count: number;
}

export function selectExperiments(db: Db): SelectQueryBuilder<Database, "experiments", Experiment> {
  return db
    .selectFrom("experiments")
    .selectAll()
    .select(({ selectFrom, fn }) => {
      const count = fn.countAll<number>().as("count");
      const runs = selectFrom("experiment_runs").select(count).whereRef("experiment_id", "=", "experiments.id");
      const examples = selectFrom("experiments_dataset_examples").whereRef("experiment_id", "=", "experiments.id");
      return [
        examples.select(count).$asScalar().$notNull().as("example_count"),
        runs.where("error", "is", null).$asScalar().$notNull().as("successful_run_count"),
        runs.where("error", "is not", null).$asScalar().$notNull().as("failed_run_count"),
      ];
    });
}

export function identifyExperiment(db: Db, value: Identifier, field = "experiment_id"): Promise<number> {
  return identify(db, "Experiment", { field, value, digits: "name, else id" });
}

export async function findExperiment(db: Db, value: Identifier, field?: string): Promise<Experiment> {
  const id = await identifyExperiment(db, value, field);
  return selectExperiments(db).where("id", "=", id).executeTakeFirstOrThrow(deleted("Experiment"));
}

/** The examples that an experiment is pinned to, as they were when it was created. */
export function experimentExamples(db: Db, experimentId: number): Promise<(Content & { id: number })[]> {
  return db
    .selectFrom("experiments_dataset_examples as pinned")
    .innerJoin("dataset_example_revisions as r", "r.id", "pinned.dataset_example_revision_id")
    .select(["pinned.dataset_example_id as id", "r.input", "r.output", "r.metadata"])
    .where("pinned.experiment_id", "=", experimentId)
    .orderBy("pinned.dataset_example_id")
    .execute();
}

export type RunAnnotation = Omit<Selectable<Database["experiment_run_annotations"]>, "id" | "experiment_run_id">;

export interface Run extends Omit<Selectable<Database["experiment_runs"]>, "experiment_id" | "output"> {
  readonly input: Content["input"];
  readonly reference_output: Content["output"];
  readonly output: unknown;
  readonly latency_ms: number;
  readonly annotations: RunAnnotation[];
}

export interface RunPage {
  /** An example's row id and a repetition. */
  readonly after?: readonly [number, number] | readonly [];
  readonly limit?: number;
}

/** An experiment's runs by example and repetition, each with its example and its annotations. */
export async function readRuns(db: Db, experimentId: number, { after = [], limit }: RunPage = {}): Promise<Run[]> {
  const [example = -1, repetition = -1] = after;
  const query = db
    .selectFrom("experiment_runs as run")
    .innerJoin("experiments_dataset_examples as pinned", (join) =>
      join
        .onRef("pinned.experiment_id", "=", "run.experiment_id")
        .onRef("pinned.dataset_example_id", "=", "run.dataset_example_id"),
    )
    .innerJoin("dataset_example_revisions as r", "r.id", "pinned.dataset_example_revision_id")
    .selectAll("run")
    .select(["r.input", "r.output as reference_output"])
    .where("run.experiment_id", "=", experimentId)
    .where(({ eb, refTuple, tuple }) =>
      eb(refTuple("run.dataset_example_id", "run.repetition_number"), ">", tuple(example, repetition)),
    )
    .orderBy("run.dataset_example_id")
    .orderBy("run.repetition_number");
  const runs = await (limit === undefined ? query : query.limit(limit)).execute();
  const annotations = await inBatches(
    runs.map(({ id }) => id),
    (batch) =>
      db
        .selectFrom("experiment_run_annotations")
        .selectAll()
        .where("experiment_run_id", "in", batch)
        .orderBy("id")
        .execute(),
  );
  const byRun = Map.groupBy(annotations, (annotation) => annotation.experiment_run_id);
  return runs.map(({ experiment_id, output, ...run }) => ({
    ...run,
    output: (isObject(output) ? output.task_output : output) ?? null,
    latency_ms: latencyMs(run),
    annotations: (byRun.get(run.id) ?? []).map(({ id, experiment_run_id, ...annotation }) => annotation),
  }));
}
