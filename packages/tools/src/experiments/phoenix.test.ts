import { copyFileSync, existsSync } from "node:fs";
import { backends, openAt, openTestPhoenix, testLocation } from "@spangate/store/testing";
import { expect, test } from "vitest";
import { datasetTools } from "../datasets/tools.ts";
import { promptTools } from "../prompts/tools.ts";
import { openTestTools, toolCaller } from "../testing/index.ts";
import { experimentTools } from "./tools.ts";

const tools = [...promptTools, ...datasetTools, ...experimentTools];

async function readEverything(call) {
  const reads = {
    listPrompts: {},
    getLatestPrompt: { prompt_identifier: "qa" },
    listPromptVersions: { prompt_identifier: "qa" },
    listPromptVersionTags: { prompt_version_id: 1 },
    renderPrompt: { prompt_identifier: "qa", variables: { question: "Why?" } },
    listDatasets: {},
    getDataset: { dataset_name: "capitals" },
    listDatasetVersions: { dataset_name: "capitals" },
    getDatasetExamples: { dataset_name: "capitals" },
    listExperimentsForDataset: { dataset_name: "capitals" },
    getExperimentById: { experiment_id: "baseline" },
    compareExperiments: { base_experiment_id: 1, compare_experiment_id: 1 },
    listAnnotationConfigs: {},
  };
  const results = Object.entries(reads).map(async ([name, input]) => [name, await call(name, input)]);
  return Object.fromEntries(await Promise.all(results));
}

test.each(backends)(
  "on %s the read tools answer the same in Phoenix's layout, which takes no write",
  async (backend) => {
    await using own = await openTestTools(backend, tools);
    const { id } = await own.call("upsertPrompt", { name: "qa", template: "{{question}}" });
    await own.call("addPromptVersionTag", { prompt_version_id: id, name: "production" });
    await own.call("createDataset", { name: "capitals", examples: [{ input: { q: "Peru" }, splits: ["test"] }] });
    await own.call("createExperiment", { dataset_name: "capitals", name: "baseline" });
    const runs = [{ example_id: 1, output: "Lima", latency_ms: 1.5, annotations: [{ name: "exact", score: 1 }] }];
    await own.call("logExperimentRuns", { experiment_id: "baseline", runs });
    await own.call("createAnnotationConfig", { name: "exact", type: "CONTINUOUS", upper_bound: 1 });

    await using attached = await openTestPhoenix(own.store);
    const call = toolCaller(attached, tools);
    expect(await readEverything(call)).toEqual(await readEverything(own.call));
    await expect(call("deleteDataset", { dataset_name: "capitals" })).rejects.toThrow("read-only");
  },
);

const recorded = new URL("../../../../../shared/phoenix/phoenix.db", import.meta.url);

test("a database that Phoenix wrote gives its prompt, dataset and experiment", async ({ skip }) => {
  skip(!existsSync(recorded), "../shared/phoenix/phoenix.db is absent");
  await using place = await testLocation("sqlite");
  copyFileSync(recorded, place.location.db);
  await using store = await openAt(place.location);
  const read = await readEverything(toolCaller(store, tools));

  expect(read.listPromptVersions).toHaveLength(2);
  expect(read.renderPrompt.messages).toEqual([{ role: "user", content: "Answer briefly: Why?" }]);
  expect(read.getDataset).toMatchObject({ id: "RGF0YXNldDox", example_count: 3 });
  expect(read.getExperimentById.metadata).toMatchObject({ successful_run_count: 3, missing_run_count: 0 });
  expect(read.getExperimentById.experimentResult[0]).toMatchObject({
    input: { q: "France" },
    reference_output: { a: "Paris" },
    output: "Paris",
    start_time: "2027-01-02T13:03:28.279110Z",
    latency_ms: 0.194,
    annotations: [{ name: "exact", score: 1 }],
  });
  expect(read.compareExperiments.metrics[0]).toMatchObject({ name: "exact", base: 2 / 3, change: 0 });
  expect(read.listAnnotationConfigs).toMatchObject([{ name: "user_feedback", type: "CATEGORICAL" }]);
});
