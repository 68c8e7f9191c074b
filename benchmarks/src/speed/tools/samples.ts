import { loadProject, otlpRequests, sendAll } from "../otlp-load.ts";
import { fillRagStore, finished, questionOn, sections } from "../rag-corpus.ts";
import {
  addDataset,
  addExperiment,
  brief,
  examples,
  type Fixture,
  field,
  fresh,
  jobField,
  modelRun,
  project,
  runsOf,
  times,
} from "./fixture.ts";

/** Gives the input of one call, after making whatever that call uses up. */
export type Sample = (fixture: Fixture) => object | Promise<object>;

/** The mock model holds back its answer to this, so that the job is still there to cancel. */
export const slowPrompt = "Take your time.";

const none: Sample = () => ({});
const page =
  (input: object = {}): Sample =>
  ({ scale }) => ({ ...input, limit: 10 * scale });
const cases = { dataset_name: "cases" };
const prompt = { prompt_identifier: "ask" };
const evaluation = { ...modelRun, expected_output: "Lima" };
const suite: Sample = ({ suite_id }) => ({ suite_id });
const ragStore: Sample = ({ store_id }) => ({ store_id });
const program = (name: string): object => ({ name, description: "Gives 1", code: "return 1;" });
const file = ({ store_id, scale }: Fixture): object => ({
  store_id,
  name: `${fresh()}.md`,
  content: `${fresh()}\n\n${sections(0, 10 * scale)}`,
});
const report = ({ scale }: Fixture): object => ({ content: `<p>${"Synthetic text. ".repeat(500 * scale)}</p>` });

/** A sample that makes something first, and then names it by the field `key` of what `tool` gave. */
const made =
  (tool: string, input: Sample, key: string, as = key): Sample =>
  async (fixture) => ({ [as]: await field(fixture.product, tool, await input(fixture), key) });

const fromJob =
  (tool: string, input: Sample, key: string): Sample =>
  async (fixture) => ({ [key]: await jobField(fixture.product, tool, await input(fixture), key) });

const loaded: Sample = async ({ product, scale }) => {
  await sendAll(product, otlpRequests(Date.now() % 2 ** 31, 100 * scale));
  return { project_identifier: loadProject };
};

async function newDataset({ product }: Fixture, count: number): Promise<{ dataset_name: string; ids: string[] }> {
  const dataset_name = fresh();
  return { dataset_name, ids: await addDataset(product, dataset_name, count) };
}

const suiteRun = fromJob("triggerBenchmarkRun", suite, "run_id");
const artifact = made("uploadArtifact", report, "id", "artifact_id");

export const samples: Readonly<Record<string, Sample>> = {
  executeSql: ({ scale }) => ({ sql: `SELECT span_id, name, latency_ms FROM spans LIMIT ${100 * scale}` }),
  describeSqlSchema: none,
  searchTools: () => ({ query: "compare experiments" }),
  describeTools: () => ({ names: ["getSpans", "getTrace"] }),
  async loadResult({ product, scale }) {
    const { text } = await product.server.call("run_program", { code: `return Array(${5000 * scale}).fill(100);` });
    return { handle: /handle"?: ?"([^"]+)"/.exec(text)?.[1] };
  },

  listProjects: none,
  getProject: () => project,
  listTraces: page(project),
  getTrace: ({ spans }) => ({ trace_id: spans[0]?.trace_id }),
  getSpans: page(project),
  listSessions: page(project),
  getSession: ({ spans }) => ({ session_identifier: spans[0]?.session_id }),
  deleteProject: loaded,
  deleteTraces: async (fixture) => ({ ...(await loaded(fixture)), until: "2100-01-01T00:00:00Z" }),
  getSpanAnnotations: page(project),
  annotateSpans: ({ spans }) => ({ annotations: spans.map(({ span_id }) => ({ span_id, name: fresh(), score: 1 })) }),
  annotateTraces: ({ spans }) => ({
    annotations: spans.map(({ trace_id }) => ({ trace_id, name: fresh(), score: 1 })),
  }),

  saveProgram: () => program(fresh()),
  runSavedProgram: ({ scale }) => ({ name: "echo0", input: { numbers: times(100 * scale, Number) } }),
  listSavedPrograms: none,
  getSavedProgram: () => ({ name: "echo0" }),
  deleteSavedProgram: made("saveProgram", () => program(fresh()), "name"),

  listPrompts: page(),
  getPrompt: () => prompt,
  getLatestPrompt: () => prompt,
  getPromptByIdentifier: () => prompt,
  getPromptVersion: ({ promptVersion }) => ({ prompt_version_id: promptVersion }),
  listPromptVersions: page(prompt),
  upsertPrompt: ({ scale }) => ({ name: fresh(), template: "Answer {{question}} with care. ".repeat(30 * scale) }),
  renderPrompt: ({ scale }) => ({ ...prompt, variables: { question: "Why? ".repeat(200 * scale) } }),
  getPromptVersionByTag: () => ({ ...prompt, tag_name: "live" }),
  listPromptVersionTags: ({ promptVersion }) => ({ prompt_version_id: promptVersion }),
  addPromptVersionTag: ({ promptVersion }) => ({ prompt_version_id: promptVersion, name: fresh() }),
  deletePrompt: made("upsertPrompt", () => ({ name: fresh(), template: "Hi" }), "prompt_id", "prompt_identifier"),

  listDatasets: page(),
  getDataset: () => cases,
  listDatasetVersions: page(cases),
  getDatasetExamples: ({ scale }) => ({ ...cases, limit: 100 * scale }),
  createDataset: ({ scale }) => ({ name: fresh(), examples: examples(100 * scale) }),
  async addDatasetExamples(fixture) {
    const { dataset_name } = await newDataset(fixture, 1);
    return { dataset_name, examples: examples(100 * fixture.scale) };
  },
  async addSpansToDataset(fixture) {
    const { dataset_name } = await newDataset(fixture, 1);
    return { dataset_name, span_ids: fixture.spans.map(({ span_id }) => span_id) };
  },
  async updateDatasetExamples(fixture) {
    const { dataset_name, ids } = await newDataset(fixture, 100 * fixture.scale);
    return { dataset_name, examples: ids.map((id) => ({ id, output: { answer: "changed" } })) };
  },
  async removeDatasetExamples(fixture) {
    const { dataset_name, ids } = await newDataset(fixture, 100 * fixture.scale);
    return { dataset_name, example_ids: ids };
  },
  deleteDataset: async (fixture) => ({ dataset_name: (await newDataset(fixture, 100 * fixture.scale)).dataset_name }),

  listExperimentsForDataset: page(cases),
  getDatasetExperiments: page(cases),
  getExperimentById: ({ scale }) => ({ experiment_id: "before", limit: 100 * scale }),
  createExperiment: () => ({ ...cases, name: fresh() }),
  logExperimentRuns: async ({ product, exampleIds }) => ({
    experiment_id: await field(product, "createExperiment", { ...cases, name: fresh() }, "id"),
    runs: runsOf(exampleIds, 1),
  }),
  annotateExperimentRuns: ({ exampleIds }) => ({
    experiment_id: "before",
    annotations: exampleIds.map((example_id) => ({ example_id, name: "polite", score: 1 })),
  }),
  compareExperiments: () => ({ base_experiment_id: "before", compare_experiment_id: "after" }),
  deleteExperiment: async ({ product, exampleIds }) => ({
    experiment_id: await addExperiment(product, fresh(), runsOf(exampleIds, 1)),
  }),
  listAnnotationConfigs: page(),
  createAnnotationConfig: () => ({ name: fresh(), type: "FREEFORM" }),

  listModels: none,
  pollJob: made("runComparison", () => modelRun, "job_id"),
  cancelJob: made("runComparison", () => ({ ...modelRun, prompt: slowPrompt }), "job_id"),
  runComparison: () => modelRun,
  getComparison: fromJob("runComparison", () => modelRun, "comparison_id"),
  listComparisons: page(),
  runEvaluation: () => evaluation,
  getEvaluation: fromJob("runEvaluation", () => evaluation, "evaluation_id"),
  listEvaluations: page(),
  createRubric: () => ({ name: fresh(), criteria: ["Is right", "Is short"] }),
  listRubrics: page(),
  runExperiment: () => ({ ...prompt, dataset_name: "few", name: fresh(), models: { local: "small" } }),
  createBenchmark: () => ({ name: fresh(), ...modelRun }),
  listBenchmarks: none,
  getBenchmark: suite,
  updateBenchmark: ({ suite_id }) => ({ suite_id, models: modelRun.models }),
  deleteBenchmark: made("createBenchmark", () => ({ name: fresh(), ...modelRun }), "suite_id"),
  triggerBenchmarkRun: suite,
  listBenchmarkRuns: suite,
  getBenchmarkRun: suiteRun,
  deleteBenchmarkRun: suiteRun,

  listRagStores: none,
  createRagStore: () => ({ name: fresh() }),
  getRagStore: ragStore,
  async deleteRagStore({ product, scale }) {
    const store_id = await fillRagStore(product, 100 * scale);
    return { store_id, confirmed_name: await field(product, "getRagStore", { store_id }, "name") };
  },
  searchRagStore: ({ store_id }) => ({ store_id, query: questionOn(50) }),
  reindexRagStore: ragStore,
  uploadFile: file,
  listFiles: ragStore,
  async deleteFile(fixture) {
    const upload = await fixture.product.call<{ job_id: string; file_id: string }>("uploadFile", file(fixture));
    await finished(fixture.product, upload);
    return { file_id: upload.file_id };
  },

  listAgents: none,
  invokeAgent: () => brief,
  getRunStatus: ({ briefRun }) => ({ run_id: briefRun }),
  listArtifacts: page(),
  getArtifact: artifact,
  uploadArtifact: report,
  deleteArtifact: artifact,
};
