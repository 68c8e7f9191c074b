import { defineTool, type Tool } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { datasetChoice, findDataset } from "../datasets/find.ts";
import { globalId } from "../global-id.ts";
import { deleted, identifier } from "../records/identify.ts";
import { cursorInput, cutPage, newestFirst, nextCursorOutput, pagingInput, readCursor } from "../records/paging.ts";
import { storedObject } from "../records/storable.ts";
import { aimAnnotations, aimedAnnotation, annotatorKind, saveAnnotations } from "./annotate.ts";
import { annotationConfigTools } from "./annotation-configs.ts";
import { compareExperiments } from "./compare-tool.ts";
import { type Experiment, findExperiment, identifyExperiment, readRuns, selectExperiments } from "./read.ts";
import { changeExperiment, createExperiment, logRuns, newExperiment, newRun } from "./write.ts";

const oneExperiment = z.strictObject({ experiment_id: identifier.describe("Id or name") });
const text = z.string().nullable();

const shownExperiment = z.object({
  id: z.string(),
  name: z.string(),
  description: text,
  dataset_id: z.string(),
  dataset_version_id: z.string(),
  repetitions: z.int(),
  metadata: storedObject,
  project_name: text,
  created_at: z.string(),
  updated_at: z.string(),
  example_count: z.int(),
  successful_run_count: z.int(),
  failed_run_count: z.int(),
  missing_run_count: z.int(),
});

/** Parsing drops the columns that only an attached database has. */
function showExperiment(experiment: Experiment): z.output<typeof shownExperiment> {
  const { example_count, repetitions, successful_run_count, failed_run_count } = experiment;
  return shownExperiment.parse({
    ...experiment,
    id: globalId("Experiment", experiment.id),
    dataset_id: globalId("Dataset", experiment.dataset_id),
    dataset_version_id: globalId("DatasetVersion", experiment.dataset_version_id),
    missing_run_count: Math.max(example_count * repetitions - successful_run_count - failed_run_count, 0),
  });
}

function experimentLister(name: string, summary: string): Tool<ToolContext> {
  return defineTool({
    name,
    summary,
    effect: "read",
    input: datasetChoice.extend(pagingInput(500)),
    output: z.array(shownExperiment),
    async run(input, { store: { db } }: ToolContext) {
      const query = selectExperiments(db).where("dataset_id", "=", (await findDataset(db, input)).id);
      return (await newestFirst(query, input, "Experiment")).map(showExperiment);
    },
  });
}

const shownTrace = { error: text, trace_id: text, start_time: z.string(), end_time: z.string() };

const shownRun = z.object({
  id: z.string(),
  example_id: z.string(),
  repetition_number: z.int(),
  input: storedObject,
  reference_output: storedObject,
  output: z.unknown(),
  latency_ms: z.number(),
  ...shownTrace,
  prompt_token_count: z.int().nullable(),
  completion_token_count: z.int().nullable(),
  annotations: z.array(
    z.object({
      name: z.string(),
      annotator_kind: annotatorKind,
      label: text,
      score: z.number().nullable(),
      explanation: text,
      metadata: storedObject,
      ...shownTrace,
    }),
  ),
});

const getExperimentById = defineTool({
  name: "getExperimentById",
  summary: "Get an experiment with its runs, each with its example, output and annotations.",
  effect: "read",
  input: oneExperiment.extend(cursorInput),
  output: z.object({ metadata: shownExperiment, experimentResult: z.array(shownRun), nextCursor: nextCursorOutput }),
  async run({ experiment_id, limit, cursor }, { store: { db } }: ToolContext) {
    const experiment = await findExperiment(db, experiment_id);
    const runs = await readRuns(db, experiment.id, { after: readCursor(cursor), limit: limit && limit + 1 });
    const { page, nextCursor } = cutPage(runs, limit, (last) => [last.dataset_example_id, last.repetition_number]);
    const experimentResult = page.map(({ id, dataset_example_id, ...run }) => ({
      id: globalId("ExperimentRun", id),
      example_id: globalId("DatasetExample", dataset_example_id),
      ...run,
    }));
    return { metadata: showExperiment(experiment), experimentResult, nextCursor };
  },
});

const createExperimentTool = defineTool({
  name: "createExperiment",
  summary: "Start an experiment, pinned to one version of a dataset. Record its results with logExperimentRuns.",
  effect: "write",
  input: newExperiment,
  output: shownExperiment,
  run: async (input, { store }: ToolContext) => showExperiment(await createExperiment(store.writable(), input)),
});

const logExperimentRuns = defineTool({
  name: "logExperimentRuns",
  summary: "Record an experiment's output or error for examples, with any scores. Only a failed run can be replaced.",
  effect: "write",
  input: oneExperiment.extend({ runs: z.array(newRun).min(1) }),
  output: z.object({ experiment_id: z.string(), logged: z.int(), run_ids: z.array(z.string()) }),
  async run({ experiment_id, runs }, { store }: ToolContext) {
    const db = store.writable();
    const id = await identifyExperiment(db, experiment_id);
    const runIds = await logRuns(db, id, runs, { onRepeat: "refuse" });
    const run_ids = runIds.map((runId) => globalId("ExperimentRun", runId));
    return { experiment_id: globalId("Experiment", id), logged: run_ids.length, run_ids };
  },
});

const annotateExperimentRuns = defineTool({
  name: "annotateExperimentRuns",
  summary: "Score or label an experiment's runs. An annotation replaces the run's earlier one of the same name.",
  effect: "write",
  input: oneExperiment.extend({ annotations: z.array(aimedAnnotation).min(1) }),
  output: z.object({ experiment_id: z.string(), annotated: z.int() }),
  async run({ experiment_id, annotations }, { store }: ToolContext) {
    const db = store.writable();
    const id = await identifyExperiment(db, experiment_id);
    await changeExperiment(db, id, async (trx) => saveAnnotations(trx, await aimAnnotations(trx, id, annotations)));
    return { experiment_id: globalId("Experiment", id), annotated: annotations.length };
  },
});

const deleteExperiment = defineTool({
  name: "deleteExperiment",
  summary: "Delete an experiment with its runs and their annotations.",
  effect: "delete",
  input: oneExperiment,
  output: z.object({ id: z.string(), name: z.string() }),
  async run({ experiment_id }, { store }: ToolContext) {
    const db = store.writable();
    const id = await identifyExperiment(db, experiment_id);
    const query = db.deleteFrom("experiments").where("id", "=", id).returning("name");
    return { id: globalId("Experiment", id), ...(await query.executeTakeFirstOrThrow(deleted("Experiment"))) };
  },
});

export const experimentTools = [
  experimentLister("listExperimentsForDataset", "List the experiments on a dataset, newest first, with run counts."),
  experimentLister("getDatasetExperiments", "The same as listExperimentsForDataset."),
  getExperimentById,
  createExperimentTool,
  logExperimentRuns,
  annotateExperimentRuns,
  compareExperiments,
  deleteExperiment,
  ...annotationConfigTools,
];
