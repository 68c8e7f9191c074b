import { localCaller } from "@spangate/core";
import { describe, expect, test } from "vitest";
import { type Expression, insertMany, json, type SqlBool, sql, time } from "./index.ts";
import { addSampleSpans, backends, openTestStore } from "./testing/index.ts";

const model = { name: "m", provider: "p", name_pattern: "m", is_built_in: true };

describe.each(backends)("values on %s", (backend) => {
  test("times keep their microseconds and booleans stay booleans, however they are read", async () => {
    await using store = await openTestStore(backend);
    const expected = { start_time: "2025-07-02T16:40:38.519404Z", is_built_in: true };

    const returned = await store.db
      .insertInto("generative_models")
      .values({ ...model, start_time: time("2025-07-02T18:40:38.519404+02:00") })
      .returning(["start_time", "is_built_in"])
      .execute();
    const models = store.db.selectFrom("generative_models");

    expect(returned).toEqual([expected]);
    expect(await models.selectAll().where("start_time", "=", time(1751474438519404999n)).execute()).toMatchObject([
      { ...expected, created_at: expect.stringMatching(/^\d{4}-.{5}T.{8}\.\d{6}Z$/) },
    ]);
    expect(await models.select(({ fn }) => [fn.max("start_time").as("last"), fn.countAll().as("n")]).execute()).toEqual(
      [{ last: expected.start_time, n: 1 }],
    );
  });

  test("JSON comes back parsed through a relation, with long integers whole", async () => {
    await using store = await openTestStore(backend);
    const { db } = store;
    const times = { start_time: time("2025-01-01"), end_time: time("2025-01-01T00:00:01.000001Z") };
    await db.insertInto("projects").values({ id: 1, name: "a" }).execute();
    await db
      .insertInto("traces")
      .values({ id: 1, project_rowid: 1, trace_id: "t", ...times })
      .execute();
    const span = { id: 1, trace_rowid: 1, span_id: "s", name: "n", span_kind: "LLM", project: "a", trace_id: "t" };
    await db
      .insertInto("spans")
      .values({ ...span, ...times, latency_ms: 1 })
      .execute();
    const attributes = json({ id: 2n ** 63n + 1n, path: "C:\\u0000" });
    const returned = await db
      .insertInto("span_payloads")
      .values({ span_rowid: 1, attributes, events: json([]), links: json([]), resource: json({}) })
      .returning("events")
      .execute();

    expect(returned).toEqual([{ events: [] }]);
    expect(await db.selectFrom(store.relation("spans", localCaller).as("s")).select("attributes").execute()).toEqual([
      { attributes: { id: "9223372036854775809", path: "C:\\u0000" } },
    ]);
    const traces = (projects: string[]) =>
      db
        .selectFrom(store.relation("traces", { ...localCaller, projects }).as("t"))
        .select("latency_ms")
        .execute();
    expect(await traces(["a"])).toEqual([{ latency_ms: 1000.001 }]);
    expect(await traces(["b"])).toEqual([]);
    expect(await traces([])).toEqual([]);
  });

  test("a NUL or half a surrogate pair does not fail a write", async () => {
    await using store = await openTestStore(backend);
    await addSampleSpans(store, "a", 2);
    const changed = await store.db
      .updateTable("span_annotations")
      .set({ label: "a\0b", metadata: json({ text: "a\0b\ud83d 😀" }) })
      .returning(["label", "metadata"])
      .execute();
    const [nul, half] = backend === "sqlite" ? ["\0", "\ud83d"] : ["\ufffd", "\ufffd"];
    expect(changed).toEqual([{ label: `a${nul}b`, metadata: { text: `a${nul}b${half} 😀` } }]);
  });

  test("the backend's predicates take their arguments as data", async () => {
    await using store = await openTestStore(backend);
    const { backend: on, db } = store;
    await insertMany(db, "projects", [{ name: "100% Up" }, { name: "1000 up" }]);
    const where = async (test: Expression<SqlBool>) =>
      (await db.selectFrom("projects").select("id").where(test).orderBy("id").execute()).map((row) => row.id);

    expect(await where(on.contains(sql.ref("name"), "0% uP"))).toEqual([1]);
    expect(await where(on.isAnyOf(sql.ref("name"), ["1000 up", "'"]))).toEqual([2]);
    expect(
      await where(
        on.isAnyOf(
          sql.ref("id"),
          Array.from({ length: 70_000 }, (_, n) => n),
        ),
      ),
    ).toEqual([1, 2]);
    expect(await where(on.isAnyOf(sql.ref("id"), []))).toEqual([]);
    expect(await where(on.arrayHas(json(["x"]), "x"))).toEqual([1, 2]);
    expect(await where(on.arrayHas(json(["xy"]), "x"))).toEqual([]);
  });

  test("more rows than one statement takes are all inserted and returned", async () => {
    await using store = await openTestStore(backend);
    const rows = Array.from({ length: 9000 }, (_, index) => ({ ...model, name: `m${index}` }));

    const returned = await insertMany(store.db, "generative_models", rows, (insert) => insert.returning("name"));

    expect(new Set(returned.map((row) => row.name)).size).toBe(9000);
  });
});

test.each(["yesterday", "2025-02-30", "2025-01-01T25:00:00Z", ""])("%j is refused as a time", (text) => {
  expect(() => time(text)).toThrow(/is not a time/);
});
