import { localCaller } from "@spangate/core";
import { backends } from "@spangate/store/testing";
import { createSpanWriter } from "@spangate/traces";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openTestTools, type TestTools } from "../testing/index.ts";
import { datasetTools } from "./tools.ts";

const example = (q, extra = {}) => ({ input: { q }, output: { a: `${q}!` }, ...extra });

describe.each(backends)("datasets on %s", (backend) => {
  let tools: TestTools<never>;
  beforeAll(async () => {
    tools = await openTestTools(backend, datasetTools);
  });
  afterAll(() => tools[Symbol.asyncDispose]());
  const call = (name, input?) => tools.call(name, input);
  const questions = async (input) => (await call("getDatasetExamples", input)).examples.map(({ input }) => input.q);

  test("a dataset is listed, and read by its name or either id", async () => {
    const created = await call("createDataset", { name: "my-dataset", description: "Tests", examples: [example("a")] });
    const times = { created_at: expect.any(String), updated_at: expect.any(String) };
    expect(await call("list-datasets")).toEqual([
      { id: "RGF0YXNldDox", name: "my-dataset", description: "Tests", metadata: {}, ...times },
    ]);
    for (const choice of [{ dataset_id: "RGF0YXNldDox" }, { dataset_id: 1 }, { dataset_name: "my-dataset" }]) {
      expect(await call("get-dataset", choice)).toMatchObject({ name: "my-dataset", example_count: 1 });
      expect(await call("get-dataset-examples", choice)).toEqual({
        dataset_id: "RGF0YXNldDox",
        version_id: created.version_id,
        examples: [{ id: created.example_ids[0], ...example("a"), metadata: {}, updated_at: times.updated_at }],
      });
    }
    await expect(call("getDataset", { dataset_name: "1" })).rejects.toMatchObject({ code: "not_found" });
    await expect(call("getDataset", {})).rejects.toThrow("dataset_id or dataset_name");
    await expect(call("createDataset", { name: "my-dataset" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("added examples are marked as synthetic, and the caller's metadata wins", async () => {
    await call("createDataset", { name: "marked" });
    const examples = [{}, { source: "me" }, { synthetic: false }].map((metadata, q) => example(q, { metadata }));
    expect(await call("add-dataset-examples", { dataset_name: "marked", examples })).toMatchObject({
      dataset_name: "marked",
      message: "Successfully added examples to dataset",
    });
    const stored = await call("getDatasetExamples", { dataset_name: "marked" });
    expect(stored.examples.map(({ metadata }) => metadata)).toEqual([
      { synthetic: true, source: "Synthetic Example added via MCP" },
      { synthetic: true, source: "me" },
      { synthetic: false },
    ]);
  });

  test("exact duplicates are reported and skipped, whatever their key order or mark", async () => {
    const dataset_name = "twins";
    const first = await call("createDataset", { name: dataset_name, examples: [{ input: { a: 1, b: 2 } }] });
    const examples = [{ input: { b: 2, a: 1 } }, { input: { a: "1", b: 2 } }, { input: { a: "1", b: 2 } }];
    const second = await call("addDatasetExamples", { dataset_name, examples });
    expect(second).toMatchObject({ added: 1, skipped: 2 });
    expect(second.duplicates).toEqual([
      { index: 0, example_id: first.example_ids[0] },
      { index: 2, example_id: second.example_ids[1] },
    ]);
    await tools.store.db.updateTable("dataset_example_revisions").set({ fingerprint: null }).execute();
    const third = await call("addDatasetExamples", { dataset_name, examples });
    expect(third).toMatchObject({ added: 0, version_id: second.version_id });
  });

  test("changes and removals make versions, and each version stays readable", async () => {
    const dataset_name = "history";
    const v1 = await call("createDataset", { name: dataset_name, examples: [example("a"), example("b")] });
    const [a, b] = v1.example_ids;
    const v2 = await call("updateDatasetExamples", { dataset_name, examples: [{ id: a, input: { q: "A" } }] });
    const v3 = await call("removeDatasetExamples", { dataset_name, example_ids: [b] });
    const v4 = await call("addDatasetExamples", { dataset_name, examples: [example("a"), example("b")] });
    const ids = [v1, v2, v3, v4].map(({ version_id }) => version_id);
    expect(await Promise.all(ids.map((version_id) => questions({ dataset_name, version_id })))).toEqual([
      ["a", "b"],
      ["A", "b"],
      ["A"],
      ["A", "a", "b"],
    ]);
    expect((await call("getDatasetExamples", { dataset_name })).examples[0].output).toEqual({ a: "a!" });
    await expect(call("removeDatasetExamples", { dataset_name, example_ids: [a, b] })).rejects.toThrow(
      "example_ids[1]",
    );
    expect((await call("listDatasetVersions", { dataset_name })).map(({ id }) => id)).toEqual(ids.toReversed());
    await expect(questions({ dataset_name: "twins", version_id: ids[0] })).rejects.toThrow("is not a version of");
  });

  test("pages stay on the version that the first one read", async () => {
    const dataset_name = "paged";
    const all = Array.from({ length: 1200 }, (_, index) => index);
    const { example_ids } = await call("createDataset", { name: dataset_name, examples: all.map((q) => example(q)) });
    expect(await questions({ dataset_name })).toEqual(all);
    const first = await call("getDatasetExamples", { dataset_name, limit: 600, cursor: null });
    await call("removeDatasetExamples", { dataset_name, example_ids });
    const second = await call("getDatasetExamples", { dataset_name, limit: 600, cursor: first.nextCursor });
    expect([...first.examples, ...second.examples].map(({ id }) => id)).toEqual(example_ids);
    expect(second.nextCursor).toBeUndefined();
  });

  test("splits choose examples, and a mistyped one is an error", async () => {
    const dataset_name = "split";
    const examples = [example("a", { splits: ["train", "hard"] }), example("b", { splits: ["test"] }), example("c")];
    const { example_ids } = await call("createDataset", { name: dataset_name, examples });
    expect(await questions({ dataset_name, splits: ["train", "hard"] })).toEqual(["a"]);
    await call("updateDatasetExamples", { dataset_name, examples: [{ id: example_ids[0], splits: ["test"] }] });
    expect(await questions({ dataset_name, splits: ["test"] })).toEqual(["a", "b"]);
    expect(await questions({ dataset_name, splits: ["train"] })).toEqual([]);
    await expect(questions({ dataset_name, splits: ["tset"] })).rejects.toThrow('no split is named "tset"');
  });

  test("racing writers lose nothing and add a shared example once", async () => {
    const writers = Array.from({ length: 12 }, (_, index) => index);
    const batch = (q) => [example(q), example("shared")];
    await Promise.all(
      writers.map((q) => call("createDataset", { name: "raced", examples: batch(q), if_exists: "append" })),
    );
    await Promise.all(
      writers.map((q) =>
        call("addDatasetExamples", { dataset_name: "raced", examples: [example(`${q}`), example("late")] }),
      ),
    );
    expect(await call("getDataset", { dataset_name: "raced" })).toMatchObject({ example_count: 26 });
  });

  test("any JSON key is data, and a bad example is named while none is added", async () => {
    const input = JSON.parse('{"__proto__": {"a": 1}, "": "😀"}');
    await call("createDataset", { name: "odd", examples: [{ input }] });
    for (const bad of [{ input: "text" }, { input: [] }, { input: { a: "\0" } }, { input: { a: "\ud83d" } }, {}]) {
      const adding = call("addDatasetExamples", { dataset_name: "odd", examples: [example("fine"), bad] });
      await expect(adding).rejects.toThrow("examples[1].input");
    }
    const { examples } = await call("getDatasetExamples", { dataset_name: "odd" });
    expect(examples.map((stored) => Object.entries(stored.input).sort())).toEqual([Object.entries(input).sort()]);
  });

  test("examples made from spans link to them and outlive them", async () => {
    const { db } = tools.store;
    const span = (id, trace, input) =>
      testSpan(id, { trace, attributes: { "input.value": input, "output.value": "Because" } });
    const written = [span(1, 1, '{"q": "Why?", "n": 12345678901234567890}'), span(2, 1, "plain"), span(2, 2, "twin")];
    await createSpanWriter(tools.store, {}).write(written, { caller: localCaller });
    const dataset_name = "failures";
    const [one, two] = [spanIdOf(1), spanIdOf(2)];
    await call("createDataset", { name: dataset_name });
    await expect(call("addSpansToDataset", { dataset_name, span_ids: [one, two] })).rejects.toThrow("2 spans have");
    await expect(call("addSpansToDataset", { dataset_name, span_ids: ["f"] })).rejects.toThrow(
      'No span has the id "f"',
    );
    const spans = [{ span_id: two, trace_id: traceIdOf(2), output: { a: "right" } }];
    expect(await call("addSpansToDataset", { dataset_name, span_ids: [one, one], spans })).toMatchObject({ added: 2 });
    const linked = db.selectFrom("dataset_examples").select("id").where("span_rowid", "is not", null);
    expect(await linked.execute()).toHaveLength(2);

    await db.deleteFrom("projects").execute();
    expect(await linked.execute()).toHaveLength(0);
    expect((await call("getDatasetExamples", { dataset_name })).examples).toMatchObject([
      { input: { q: "Why?", n: "12345678901234567890" }, output: { output: "Because" }, metadata: { span_id: one } },
      { input: { input: "twin" }, output: { a: "right" }, metadata: { trace_id: traceIdOf(2), project: "app" } },
    ]);
  });
});
