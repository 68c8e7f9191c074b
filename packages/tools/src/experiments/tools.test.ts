import { backends } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { datasetTools } from "../datasets/tools.ts";
import { rowidOf } from "../global-id.ts";
import { openTestTools, type TestTools } from "../testing/index.ts";
import { experimentTools } from "./tools.ts";
import { logRuns } from "./write.ts";

describe.each(backends)("experiments on %s", (backend) => {
  let tools: TestTools<never>;
  beforeAll(async () => {
    tools = await openTestTools(backend, [...datasetTools, ...experimentTools]);
  });
  afterAll(() => tools[Symbol.asyncDispose]());
  const call = (name, input?) => tools.call(name, input);

  async function dataset(name, size) {
    const examples = Array.from({ length: size }, (_, q) => ({ input: { q }, output: { a: q } }));
    return (await call("createDataset", { name, examples })).example_ids;
  }

  async function experiment(dataset_name, runs, fields = {}) {
    const { id } = await call("createExperiment", { dataset_name, ...fields });
    await call("logExperimentRuns", { experiment_id: id, runs });
    return id;
  }

  const scored = (example_id, score, name = "quality") => ({
    example_id,
    output: score,
    annotations: [{ name, score }],
  });

  test("an experiment reads back with its runs and annotations, on the examples as they were", async () => {
    const [example_id] = await dataset("shape", 2);
    const created = await call("createExperiment", { dataset_name: "shape", name: "first", project_name: "trial" });
    await call("updateDatasetExamples", { dataset_name: "shape", examples: [{ id: example_id, input: { q: "new" } }] });
    const run = { example_id, repetition_number: 0, output: "text", trace_id: "t-1", prompt_token_count: 10 };
    const times = { start_time: "2025-03-20T14:00:00+02:00", end_time: "2025-03-20T12:00:01.00025Z" };
    const { run_ids } = await call("logExperimentRuns", { experiment_id: "first", runs: [{ ...run, ...times }] });
    const note = {
      name: "quality",
      annotator_kind: "HUMAN",
      label: "good",
      score: 0.9,
      explanation: "Fits",
      trace_id: "t-2",
    };
    const annotate = (annotation) =>
      call("annotateExperimentRuns", { experiment_id: created.id, annotations: [annotation] });
    await annotate({ example_id, repetition_number: 0, name: "quality", error: "timeout" });
    await annotate({ run_id: run_ids[0], ...note, ...times });

    const utc = { start_time: "2025-03-20T12:00:00.000000Z", end_time: "2025-03-20T12:00:01.000250Z" };
    const { metadata, experimentResult } = await call("get-experiment-by-id", { experiment_id: "RXhwZXJpbWVudDox" });
    expect(metadata).toEqual({
      ...created,
      updated_at: expect.any(String),
      successful_run_count: 1,
      missing_run_count: 1,
    });
    expect(metadata).toMatchObject({ dataset_id: "RGF0YXNldDox", repetitions: 1, metadata: {}, project_name: "trial" });
    expect(experimentResult).toEqual([
      {
        ...run,
        ...utc,
        id: run_ids[0],
        input: { q: 0 },
        reference_output: { a: 0 },
        error: null,
        latency_ms: 1000.25,
        completion_token_count: null,
        annotations: [{ ...note, ...utc, error: null, metadata: {} }],
      },
    ]);
    for (const tool of ["list-experiments-for-dataset", "get-dataset-experiments"]) {
      expect(await call(tool, { dataset_id: "RGF0YXNldDox" })).toEqual([metadata]);
    }
  });

  test("a failed run can be logged again, and one that succeeded cannot", async () => {
    const [example_id] = await dataset("retry", 1);
    const experiment_id = await experiment("retry", [{ example_id, error: "429" }]);
    const log = (output) => call("logExperimentRuns", { experiment_id, runs: [{ example_id, output, latency_ms: 7 }] });
    await log(false);
    await expect(log(true)).rejects.toMatchObject({ code: "conflict" });
    const rowid = rowidOf("Experiment", experiment_id) ?? 0;
    await logRuns(tools.store.db, rowid, [{ example_id, output: true }], { onRepeat: "keep" });
    const { experimentResult } = await call("getExperimentById", { experiment_id });
    expect(experimentResult).toMatchObject([{ output: false, error: null, latency_ms: 7 }]);
  });

  test("a bad run is named, and none of its batch is logged", async () => {
    const [first, second] = await dataset("strict", 2);
    const { id: experiment_id } = await call("createExperiment", { dataset_name: "strict" });
    const late = await call("addDatasetExamples", { dataset_name: "strict", examples: [{ input: { q: "late" } }] });
    const twice = Array(2).fill({ name: "a", score: 1 });
    for (const [fields, message] of [
      [{ example_id: late.example_ids[0] }, "runs[1].example_id"],
      [{ example_id: first }, "runs[1] repeats"],
      [{ repetition_number: 2 }, "runs[1].repetition_number"],
      [{ output: undefined }, "runs[1].output"],
      [{ start_time: "2025-01-02T00:00:00Z", end_time: "2025-01-01T00:00:00Z" }, "runs[1].end_time"],
      [{ start_time: "soon", end_time: "2025-02-30T00:00:00Z" }, "runs[1].start_time"],
      [{ annotations: twice }, "runs[1].annotations[1]"],
    ] as const) {
      const runs = [scored(first, 1), { example_id: second, output: 1, ...fields }];
      await expect(call("logExperimentRuns", { experiment_id, runs })).rejects.toThrow(message);
    }
    expect((await call("getExperimentById", { experiment_id })).experimentResult).toEqual([]);
    const annotations = [{ run_id: 1, name: "a", score: 1 }];
    await expect(call("annotateExperimentRuns", { experiment_id, annotations })).rejects.toThrow(
      "annotations[0].run_id",
    );
  });

  test("runs page by example and repetition", async () => {
    const ids = await dataset("paged", 2);
    const runs = ids.flatMap((example_id) => [1, 2].map((n) => ({ example_id, repetition_number: n, output: n })));
    const experiment_id = await experiment("paged", runs.toReversed(), { repetitions: 2 });
    const first = await call("getExperimentById", { experiment_id, limit: 3 });
    const second = await call("getExperimentById", { experiment_id, limit: 3, cursor: first.nextCursor });
    expect([...first.experimentResult, ...second.experimentResult]).toMatchObject(runs);
    expect(second.nextCursor).toBeUndefined();
  });

  test("a comparison pairs examples, and counts a new error as a regression", async () => {
    const [up, down, same, broken, skipped, edited] = await dataset("compared", 6);
    const before = [scored(up, 0), scored(down, 1), scored(same, 0.5), scored(broken, 1), scored(skipped, 0)];
    const base_experiment_id = await experiment("compared", [...before, scored(edited, 1)]);
    await call("updateDatasetExamples", {
      dataset_name: "compared",
      examples: [
        { id: edited, output: { a: "other" } },
        { id: same, metadata: { seen: true } },
      ],
    });
    const after = [scored(up, 1), scored(down, 0.75), scored(same, 0.5), { example_id: broken, error: "boom" }];
    const compare_experiment_id = await experiment("compared", [...after, scored(edited, 0)]);

    const result = await call("compareExperiments", { base_experiment_id, compare_experiment_id });
    expect(result.examples).toEqual({ compared: 4, only_in_base: 1, only_in_compare: 0, edited: 1 });
    expect(result.metrics).toMatchObject([
      { name: "quality", base: 0.5, compare: 0.75, change: 0.25, examples: 3, unpaired: 1, better: 1, worse: 1 },
      { name: "error_rate", base: 0, compare: 0.25, worse: 1 },
      { name: "latency_ms", change: 0 },
    ]);
    expect(result.improvements).toMatchObject([{ example_id: up }]);
    expect(result.regressions).toMatchObject([
      {
        example_id: down,
        input: { q: 1 },
        compare_output: 0.75,
        changes: [{ name: "quality", base: 1, compare: 0.75 }],
      },
      { example_id: broken, compare_error: "boom", changes: [{ name: "error_rate" }] },
    ]);
    const compare = (lower_is_better) =>
      call("compareExperiments", { base_experiment_id, compare_experiment_id, lower_is_better });
    expect((await compare(["quality"])).improvements).toMatchObject([{ example_id: down }]);
    await expect(compare(["qualty"])).rejects.toThrow('score named "qualty"');
    await expect(call("compareExperiments", { base_experiment_id, compare_experiment_id: "first" })).rejects.toThrow(
      "different datasets",
    );
  });

  test("configs rank labels and set the direction, and repetitions are averaged", async () => {
    const values = [
      { label: "calm", score: 0 },
      { label: "rude", score: 1 },
    ];
    const config = { name: "tone", type: "CATEGORICAL", optimization_direction: "MINIMIZE", values };
    const created = await call("createAnnotationConfig", config);
    expect(await call("list-annotation-configs")).toEqual([{ ...config, id: created.id, description: null }]);
    await expect(call("createAnnotationConfig", config)).rejects.toMatchObject({ code: "conflict" });
    await expect(call("createAnnotationConfig", { name: "x", type: "CATEGORICAL" })).rejects.toThrow("values:");

    const [example_id] = await dataset("labels", 1);
    const runs = (topic, tones, scores) =>
      tones.map((label, index) => ({
        example_id,
        repetition_number: index + 1,
        output: null,
        annotations: [
          { name: "tone", label },
          { name: "topic", label: topic },
          { name: "fit", score: scores[index] },
        ],
      }));
    const result = await call("compareExperiments", {
      base_experiment_id: await experiment("labels", runs("a", ["calm", "calm", "calm"], [0.1, 0.2, 0.3]), {
        repetitions: 3,
      }),
      compare_experiment_id: await experiment("labels", runs("b", ["calm", "rude", "calm"], [0.3, 0.2, 0.1]), {
        repetitions: 3,
      }),
    });
    expect(result.regressions[0].changes).toEqual([{ name: "tone", base: 0, compare: 1 / 3 }]);
    expect(result.relabelled[0].changes).toEqual([{ name: "topic", base: "a", compare: "b" }]);
  });

  test("an experiment covers only its splits, and needs an example", async () => {
    await call("createDataset", {
      name: "split",
      examples: [{ input: { q: 1 }, splits: ["test"] }, { input: { q: 2 } }],
    });
    expect(await call("createExperiment", { dataset_name: "split", splits: ["test"] })).toMatchObject({
      example_count: 1,
    });
    await dataset("empty", 0);
    await expect(call("createExperiment", { dataset_name: "empty" })).rejects.toThrow("has no examples");
  });

  test("a shared name deletes nothing, and a dataset takes its experiments along", async () => {
    const [example_id] = await dataset("doomed", 1);
    const first = await experiment("doomed", [scored(example_id, 1)], { name: "twin" });
    const second = await experiment("doomed", [scored(example_id, 1)], { name: "twin" });
    await expect(call("deleteExperiment", { experiment_id: "twin" })).rejects.toThrow("2 experiments are named");
    expect(await call("deleteExperiment", { experiment_id: first })).toEqual({ id: first, name: "twin" });
    expect(await call("deleteDataset", { dataset_name: "doomed" })).toMatchObject({ deleted_experiments: 1 });
    await expect(call("getExperimentById", { experiment_id: second })).rejects.toMatchObject({ code: "not_found" });
  });
});
