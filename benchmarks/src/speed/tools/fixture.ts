import { fillRagStore, finished } from "../rag-corpus.ts";
import { subject } from "../stores.ts";
import type { Product } from "../surfaces.ts";

export const project = { project_identifier: subject.project };
export const modelRun = { prompt: "What is the capital of Peru?", models: { local: ["small", "large"] } };
export const brief = { agent_id: "project-brief", inputs: { project: subject.project } };

export const times = <Item>(count: number, make: (at: number) => Item): Item[] =>
  Array.from({ length: count }, (_, at) => make(at));

export const fresh = (): string => `n${crypto.randomUUID().slice(0, 8)}`;

export const examples = (count: number): object[] =>
  times(count, (at) => ({ input: { question: fresh() }, output: { answer: String(at) } }));

export const runsOf = (exampleIds: readonly string[], score: number): object[] =>
  exampleIds.map((example_id) => ({ example_id, output: { answer: "1" }, annotations: [{ name: "right", score }] }));

/** A store in use. `scale` 1 is a usual one, and multiplies what it holds and what each sample sends or asks for. */
export interface Fixture {
  readonly product: Product;
  readonly scale: number;
  readonly spans: readonly { span_id: string; trace_id: string; session_id: string }[];
  readonly promptVersion: string;
  readonly exampleIds: readonly string[];
  readonly store_id: string;
  readonly suite_id: string;
  readonly briefRun: string;
}

/** Calls a tool, and gives one field of its result. */
export async function field<Value = string>(
  product: Product,
  tool: string,
  input: object,
  key: string,
): Promise<Value> {
  return (await product.call<Record<string, Value>>(tool, input))[key] as Value;
}

export async function addDataset(product: Product, name: string, count: number): Promise<string[]> {
  await product.call("createDataset", { name });
  return field(product, "addDatasetExamples", { dataset_name: name, examples: examples(count) }, "example_ids");
}

export async function addExperiment(product: Product, name: string, runs: readonly object[]): Promise<string> {
  const experiment_id = await field(product, "createExperiment", { dataset_name: "cases", name }, "id");
  await product.call("logExperimentRuns", { experiment_id, runs });
  return experiment_id;
}

/** Starts a job, waits for it, and gives one field of its result. */
export async function jobField(product: Product, tool: string, input: object, key: string): Promise<unknown> {
  return (await finished<Record<string, unknown>>(product, await product.call(tool, input)))[key];
}

export async function createFixture(product: Product, scale: number): Promise<Fixture> {
  const statement = `SELECT span_id, trace_id, session_id FROM spans WHERE parent_id IS NULL LIMIT ${20 * scale}`;
  const spans = await field<Fixture["spans"]>(product, "executeSql", { sql: statement }, "rows");
  const exampleIds = await addDataset(product, "cases", 100 * scale);
  await addDataset(product, "few", 2 * scale);
  await addExperiment(product, "before", runsOf(exampleIds, 1));
  await addExperiment(product, "after", runsOf(exampleIds, 0));
  const suite_id = await field(product, "createBenchmark", { name: "suite", ...modelRun }, "suite_id");
  let promptVersion = "";
  for (let at = 0; at < 3 * scale; at++) {
    await product.call("upsertPrompt", { name: fresh(), template: "Hello" });
    promptVersion = await field(product, "upsertPrompt", { name: "ask", template: `${at}: {{question}}` }, "id");
    await product.call("saveProgram", { name: `echo${at}`, description: "Gives its input", code: "return input;" });
    await product.call("createRubric", { name: fresh(), criteria: ["Is right"] });
    await product.call("createAnnotationConfig", { name: fresh(), type: "FREEFORM" });
    await product.call("uploadArtifact", { content: `<p>Synthetic report ${at}</p>` });
    await finished(product, await product.call("runComparison", modelRun));
    await finished(product, await product.call("runEvaluation", { ...modelRun, expected_output: "Lima" }));
    await finished(product, await product.call("triggerBenchmarkRun", { suite_id }));
  }
  await product.call("addPromptVersionTag", { prompt_version_id: promptVersion, name: "live" });
  const { runId: briefRun } = await field<{ runId: string }>(product, "invokeAgent", brief, "data");
  await product.call("getRunStatus", { run_id: briefRun, wait_ms: 25_000 });
  const store_id = await fillRagStore(product, 100 * scale);
  return { product, scale, spans, promptVersion, exampleIds, store_id, suite_id, briefRun };
}
