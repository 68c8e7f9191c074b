import { localCaller } from "@spangate/core";
import { backends, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { spanIdOf, testSpan, traceIdOf } from "../testing/index.ts";

const admin = { caller: localCaller };
const keyFor = (...projects) => ({ caller: { ...localCaller, role: "ingest", projects } });
const rowsOf = (store, table, ...columns) =>
  store.db
    .selectFrom(store.relation(table, localCaller).as("t"))
    .select(columns)
    .orderBy("id")
    .execute()
    .then((rows) => rows.map(Object.values));
const note = (span, more = {}) => ({
  traceId: traceIdOf(1),
  spanId: span && spanIdOf(span),
  name: "quality",
  identifier: "",
  annotatorKind: "CODE",
  label: null,
  score: 1,
  explanation: null,
  metadata: {},
  ...more,
});

describe.each(backends)("the span writer on %s", (backend) => {
  test("keys a span by trace and span id, keeps the first copy, and loses no batch to one bad span", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const sent = [
      testSpan(1),
      testSpan(1, { name: "copy" }),
      testSpan(1, { trace: 2 }),
      testSpan(2, { project: "p".repeat(201) }),
    ];
    expect(await writer.write(sent, admin)).toEqual({
      added: 2,
      repeated: 1,
      rejected: [{ reason: expect.stringContaining("project name"), count: 1 }],
    });
    expect(await writer.write([testSpan(1, { name: "later", seconds: 50 })], admin)).toMatchObject({
      added: 0,
      repeated: 1,
    });
    expect(await rowsOf(store, "spans", "name")).toEqual([["span 1"], ["span 1"]]);
    expect(await rowsOf(store, "traces", "latency_ms")).toEqual([[1000], [1000]]);
  });

  test("a trace is in its earliest span's project until its root brings it, with its session and annotations, to its own", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const attributes = { "session.id": "s" };
    await writer.write(
      [testSpan(3, { parent: 9, project: "late" }), testSpan(2, { parent: 9, project: "early", attributes })],
      admin,
    );
    await writer.annotate([note(2), note(null)], admin);
    expect(await rowsOf(store, "traces", "project")).toEqual([["early"]]);
    await writer.write([testSpan(9, { project: "root" })], admin);
    expect(await rowsOf(store, "spans", "project", "session_id")).toEqual(Array(3).fill(["root", "s"]));
    for (const table of ["traces", "span_annotations", "trace_annotations"])
      expect(await rowsOf(store, table, "project")).toEqual([["root"]]);
    expect(await rowsOf(store, "project_sessions", "start_time", "end_time")).toEqual([
      ["2026-01-15T09:00:02.000000Z", "2026-01-15T09:00:10.000000Z"],
    ]);
  });

  test("a limited caller writes only to its projects, and a viewer to none", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const forbidden = { code: "forbidden" };
    await expect(writer.write([testSpan(1)], { caller: { ...localCaller, role: "viewer" } })).rejects.toMatchObject(
      forbidden,
    );
    await expect(writer.write([testSpan(1)], { ...keyFor("app"), project: "other" })).rejects.toMatchObject(forbidden);
    await expect(writer.write([testSpan(1)], keyFor("other"))).rejects.toMatchObject(forbidden);
    expect(await writer.write([testSpan(1), testSpan(2, { project: "other" })], keyFor("app"))).toMatchObject({
      added: 1,
      rejected: [{ count: 1 }],
    });
    expect(await rowsOf(store, "projects", "name")).toEqual([["app"]]);
  });

  test("a limited caller cannot join, move or detect another project's trace or session", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const attributes = { "session.id": "s" };
    await writer.write(
      [testSpan(2, { parent: 1, project: "theirs", attributes }), testSpan(3, { parent: 1, project: "theirs" })],
      admin,
    );
    const theirs = async () => [
      (await rowsOf(store, "traces", "project", "start_time"))[0],
      (await rowsOf(store, "project_sessions", "start_time"))[0],
    ];
    const before = await theirs();
    expect(await writer.write([testSpan(1, { attributes }), testSpan(2, { parent: 1 })], keyFor("app"))).toEqual({
      added: 2,
      repeated: 0,
      rejected: [],
    });
    expect(await writer.annotate([note(3), note(2)], keyFor("app"))).toEqual({ written: 1, missing: 1 });
    expect(await theirs()).toEqual(before);
    expect(await rowsOf(store, "spans", "project")).toEqual([["theirs"], ["theirs"], ["app"], ["app"]]);
    expect(await rowsOf(store, "span_annotations", "project")).toEqual([["app"]]);
  });

  test.each([
    ["every project", admin],
    ["both projects", keyFor("app", "theirs")],
  ])("spans from a sender for %s stay out of a trace that a sender for another project wrote", async (_, sender) => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const child = (trace, project) => testSpan(2, { trace, parent: 1, project });
    // The limited sender has the root of one trace, a child in another, and the same span id in a third.
    await writer.write([testSpan(1), child(2), testSpan(1, { trace: 3 })], keyFor("app"));
    const theirs = [child(1, "theirs"), ...[2, 3].map((trace) => testSpan(1, { trace, project: "theirs" }))];
    expect(await writer.write(theirs, sender)).toMatchObject({ added: 3 });
    expect(await writer.write([...theirs, testSpan(3, { parent: 1 })], sender)).toMatchObject({
      added: 1,
      repeated: 3,
    });
    expect((await rowsOf(store, "spans", "project")).join()).toBe("app,app,app,theirs,theirs,theirs,app");
    expect((await rowsOf(store, "traces", "project")).join()).toBe("app,app,app,theirs,theirs,theirs");
  });

  test("the same annotation again changes nothing, and one with no span is counted", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    await writer.write([testSpan(1)], admin);
    const notes = [note(1, { score: 0 }), note(1, { explanation: "a\0b", metadata: { b: 1, a: 2 } }), note(5)];
    expect(await writer.annotate(notes, admin)).toEqual({ written: 2, missing: 1 });
    const before = await rowsOf(store, "span_annotations", "score", "explanation", "updated_at");
    await writer.annotate(notes, admin);
    expect(await rowsOf(store, "span_annotations", "score", "explanation", "updated_at")).toEqual(before);
    expect(before).toEqual([[1, "a\ufffdb", expect.any(String)]]);
  });

  test("cost is by type of token, null for an unknown model, and the span's own when it has one", async () => {
    await using store = await openTestStore(backend);
    const prices = { "gpt-4o": { cost_per_1k_input: 2, cost_per_1k_output: 8, cost_per_1k_cache_read: 1 } };
    const calls = [
      { "llm.token_count.prompt_details.cache_read": 1000 },
      { "llm.model_name": "unheard-of" },
      { "llm.cost.total": 0.25 },
    ];
    await createSpanWriter(store, { prices }).write(
      calls.map((attributes, at) => testSpan(at + 1, { tokens: [3000, 500], attributes })),
      admin,
    );
    expect(await rowsOf(store, "spans", "cost_usd")).toEqual([[9], [null], [0.25]]);
    expect((await rowsOf(store, "span_costs", "prompt_cost", "completion_cost", "total_tokens")).slice(0, 2)).toEqual([
      [5, 4, 3500],
      [null, null, 3500],
    ]);
    expect((await rowsOf(store, "span_cost_details", "token_type", "is_prompt", "tokens", "cost")).slice(0, 3)).toEqual(
      [
        ["cache_read", true, 1000, 1],
        ["input", true, 2000, 4],
        ["output", false, 500, 4],
      ],
    );
  });
});
