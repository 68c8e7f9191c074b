import { createPolicy, defaultLimits, localCaller } from "@spangate/core";
import { backends, openTestPhoenix } from "@spangate/store/testing";
import { createSpanWriter } from "@spangate/traces";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { annotationTools } from "../annotations/tools.ts";
import { globalId } from "../global-id.ts";
import { openTestTools, toolCaller } from "../testing/index.ts";
import { traceTools } from "./tools.ts";

const tools = [...traceTools, ...annotationTools];
const chat = { "session.id": "chat" };
const spans = [
  testSpan(1, {
    kind: "AGENT",
    seconds: 9,
    attributes: { ...chat, "input.value": "Where is it?", "output.value": "Here." },
  }),
  testSpan(2, {
    parent: 1,
    tokens: [1000, 100],
    seconds: 3,
    attributes: { "llm.provider": "openai", "user.id": "u1", "docs.0.rank": 2, on: true },
  }),
  testSpan(3, {
    parent: 2,
    kind: "TOOL",
    statusCode: "ERROR",
    statusMessage: "100% Timeout",
    attributes: { "tool.name": "find", a: 1, "a.b": "whole" },
  }),
  testSpan(4, { trace: 2, at: 60, tokens: [10, 1], seconds: 2, attributes: chat }),
  testSpan(5, { trace: 3, at: 120, parent: 99, seconds: 20 }),
  testSpan(6, { trace: 4, at: 180, project: "secret", attributes: chat }),
  testSpan(2, { trace: 4, at: 181, project: "secret", parent: 6, name: "span 7" }),
];
const numbers = (rows) => rows.map((row) => Number(row.name.split(" ")[1]));
const limited = { caller: { ...localCaller, role: "member", projects: ["app"] } };

async function openFilled(backend) {
  const app = await openTestTools(backend, tools);
  await createSpanWriter(app.store).write(spans, { caller: localCaller });
  await app.call("annotateSpans", {
    annotations: [
      { span_id: spanIdOf(3), name: "fault", label: "tool", score: 1 },
      { span_id: spanIdOf(3), name: "fault", identifier: "second", label: "slow", score: 0.3 },
      { span_id: spanIdOf(4), name: "quality", score: 0, annotator_kind: "CODE" },
      { span_id: spanIdOf(6), name: "fault", score: 1 },
    ],
  });
  await app.call("annotateTraces", { annotations: [{ trace_id: traceIdOf(2), name: "solved", label: "yes" }] });
  return app;
}

describe.each(backends)("reading traces on %s", (backend) => {
  let app;
  beforeAll(async () => {
    app = await openFilled(backend);
  });
  afterAll(() => app[Symbol.asyncDispose]());

  test.each([
    [{}, [7, 6, 5, 4, 3, 2, 1]],
    [{ project_identifier: "secret" }, [7, 6]],
    [{ start_time: "2026-01-15T10:00:02+01:00", end_time: "2026-01-15T09:01:00Z" }, [3, 2]],
    [{ last_n_minutes: 5 }, []],
    [{ trace_ids: [`0x${traceIdOf(2)}`, traceIdOf(3)] }, [5, 4]],
    [{ trace_ids: [] }, []],
    [{ trace_ids: [traceIdOf(4)], project_identifier: "app" }, []],
    [{ span_ids: [spanIdOf(2), globalId("Span", 1)] }, [7, 2, 1]],
    [{ session_id: "chat", project_identifier: "app" }, [4, 3, 2, 1]],
    [{ parent_id: null }, [6, 4, 1]],
    [{ parent_id: spanIdOf(1) }, [2]],
    [{ names: ["span 1", "span 5"] }, [5, 1]],
    [{ span_kinds: ["llm", "TOOL"] }, [4, 3, 2]],
    [{ status_codes: ["ERROR"] }, [3]],
    [{ models: ["gpt-4o"], providers: ["openai"] }, [2]],
    [{ tool_names: ["find"] }, [3]],
    [{ min_latency_ms: 2000, max_latency_ms: 3000.5 }, [4, 2]],
    [{ min_cost_usd: 0.001 }, [2]],
    [{ min_tokens: 11 }, [4, 2]],
    [{ search: "0% time" }, [3]],
    [{ search: "HERE." }, [1]],
    [{ attributes: { "user.id": "u1", "docs.0.rank": 2, on: true } }, [2]],
    [{ attributes: { "a.b": "whole" } }, [3]],
    [{ attributes: { "$x\"'[": "none" } }, []],
    [{ annotation: { name: "fault", min_score: 1 } }, [6, 3]],
    [{ sort: "latency_ms", limit: 3 }, [5, 1, 2]],
    [{ sort: "cost_usd", limit: 2 }, [2, 4]],
    [{ order: "asc", limit: 2 }, [1, 2]],
  ])("getSpans(%j)", async (input, expected) => {
    expect(numbers((await app.call("getSpans", input)).spans)).toEqual(expected);
  });

  test.each([
    [{}, [6, 5, 4, 1]],
    [{ since: "2026-01-15T09:01:00Z", until: "2026-01-15T09:03:00Z" }, [5, 4]],
    [{ has_error: true }, [1]],
    [{ has_error: false, project_identifier: "app" }, [5, 4]],
    [{ session_id: "chat" }, [6, 4, 1]],
    [{ min_latency_ms: 9000, sort: "latency_ms" }, [5, 1]],
    [{ annotation: { label: "yes" } }, [4]],
    [{ has_span: { annotation: { name: "fault" }, span_kinds: ["TOOL"] } }, [1]],
  ])("listTraces(%j)", async (input, expected) => {
    expect(numbers((await app.call("listTraces", input)).traces)).toEqual(expected);
  });

  test.each([
    ["getSpans", "spans", {}],
    ["getSpans", "spans", { sort: "latency_ms", order: "asc" }],
    ["getSpans", "spans", { sort: "cost_usd" }],
    ["getSpans", "spans", { sort: "tokens" }],
    ["listTraces", "traces", { sort: "latency_ms" }],
    ["listSessions", "sessions", {}],
    ["listProjects", "projects", {}],
    ["getSpanAnnotations", "annotations", {}],
    ["getSession", "traces", { session_identifier: "chat", project_identifier: "app" }],
  ])("pages of %s give each of the %s once, with %j", async (tool, key, input) => {
    const paged = [];
    let cursor = null;
    do {
      const page = await app.call(tool, { ...input, limit: 1, cursor });
      expect(page[key]).toHaveLength(1);
      paged.push(...page[key]);
      cursor = page.nextCursor;
    } while (cursor);
    expect(paged.length).toBeGreaterThan(1);
    expect(paged).toEqual((await app.call(tool, input))[key]);
  });

  test("a cursor of another list, and a bad time, are refused", async () => {
    const { nextCursor } = await app.call("getSpans", { limit: 1 });
    for (const input of [{ cursor: nextCursor, order: "asc" }, { cursor: "nonsense" }, { start_time: "yesterday" }])
      await expect(app.call("getSpans", input)).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("getTrace gives totals and a tree, by any form of id", async () => {
    const trace = await app.call("getTrace", { trace_id: traceIdOf(1), include_annotations: true });
    expect(trace).toMatchObject({
      project: "app",
      session_id: "chat",
      latency_ms: 9000,
      span_count: 3,
      error_count: 1,
      input_tokens: 1000,
      cost_usd: expect.closeTo(0.0035, 9),
      spans: [
        {
          input: "Where is it?",
          children: [
            { model: "gpt-4o", children: [{ annotations: [{ label: "tool" }, { label: "slow" }], children: [] }] },
          ],
        },
      ],
    });
    expect(await app.call("getTrace", { trace_id: trace.id, include_annotations: true })).toEqual(trace);
  });

  test("payloads can be left out, or fields chosen", async () => {
    const [light] = (await app.call("getSpans", { names: ["span 1"], include_payloads: false })).spans;
    expect(light).toMatchObject({ start_time: "2026-01-15T09:00:01.000000Z", latency_ms: 9000 });
    expect(light).not.toHaveProperty("attributes");
    const chosen = await app.call("getSpans", { names: ["span 1"], fields: ["resource", "output"] });
    expect(chosen.spans).toEqual([{ resource: { service: { name: "app" } }, output: "Here." }]);
  });

  test("past the limit on results a page ends early, and a trace is refused", async () => {
    const small = { limits: { ...defaultLimits, statementResultBytes: 10 } };
    for (const [tool, key] of [
      ["getSpans", "spans"],
      ["listTraces", "traces"],
    ]) {
      const first = await app.call(tool, { include_payloads: true }, small);
      const rest = await app.call(tool, { include_payloads: true, cursor: first.nextCursor });
      expect(first[key]).toHaveLength(1);
      expect([...first[key], ...rest[key]]).toEqual((await app.call(tool, { include_payloads: true }))[key]);
    }
    await expect(app.call("getTrace", { trace_id: traceIdOf(1) }, small)).rejects.toThrow(
      "limits.statementResultBytes",
    );
  });

  test("projects and sessions come with their counts", async () => {
    const project = await app.call("getProject", { project_identifier: "app" });
    expect(project).toMatchObject({
      trace_count: 3,
      span_count: 5,
      session_count: 1,
      last_trace_at: "2026-01-15T09:02:00.000000Z",
    });
    expect(await app.call("getProject", { project_identifier: project.id })).toEqual(project);
    await expect(app.call("getProject", { project_identifier: "apps" })).rejects.toMatchObject({
      hint: expect.stringContaining("Did you mean app"),
    });
    expect(
      await app.call("getSession", {
        session_identifier: "chat",
        project_identifier: "app",
        include_annotations: true,
      }),
    ).toMatchObject({
      trace_count: 2,
      input_tokens: 1010,
      end_time: "2026-01-15T09:01:02.000000Z",
      traces: [{ output: "Here." }, { annotations: [{ name: "solved" }], span_annotations: [{ score: 0 }] }],
    });
  });

  test("annotations are found by span, trace, name and score", async () => {
    const labels = async (input) =>
      (await app.call("getSpanAnnotations", input)).annotations.map((row) => row.label ?? row.name);
    expect(await labels({ span_ids: [spanIdOf(3), spanIdOf(4)] })).toEqual(["tool", "slow", "quality"]);
    expect(await labels({ trace_id: traceIdOf(1), max_score: 0.5 })).toEqual(["slow"]);
    expect(await labels({ project_identifier: "app", include_annotation_names: ["fault"] })).toEqual(["tool", "slow"]);
    expect(await labels({ exclude_annotation_names: ["fault"] })).toEqual(["quality"]);
  });

  test("an attached Phoenix database gives the same answers, within the same scope, and is never written", async () => {
    await using source = await openTestTools(backend, tools);
    // Phoenix allows a span id or a session id only once.
    const distinct = [...spans.slice(0, 5), testSpan(6, { trace: 4, project: "secret" })];
    await createSpanWriter(source.store).write(distinct, { caller: localCaller });
    const mark = { annotations: [{ span_id: spanIdOf(3), name: "fault", score: 1 }] };
    await source.call("annotateSpans", mark);
    await using phoenix = await openTestPhoenix(source.store);
    const attached = toolCaller(phoenix, tools);
    const ours = ["input_tokens", "output_tokens", "cached_tokens", "cost_usd"];
    const shared = (result) =>
      JSON.parse(JSON.stringify(result, (key, value) => (ours.includes(key) ? undefined : value)));
    for (const [tool, input] of [
      ["listProjects", {}],
      ["getProject", { project_identifier: "app" }],
      ["listTraces", { has_error: true, include_annotations: true, include_payloads: true }],
      ["getTrace", { trace_id: traceIdOf(1), include_annotations: true }],
      ["getSpans", { sort: "latency_ms" }],
      ["getSpans", { models: ["gpt-4o"], attributes: { "user.id": "u1" }, start_time: "2026-01-15" }],
      ["getSpans", { search: "here" }],
      ["getSpanAnnotations", {}],
      ["listSessions", {}],
      ["getSession", { session_identifier: "chat" }],
    ])
      expect(shared(await attached(tool, input, limited)), tool).toEqual(
        shared(await source.call(tool, input, limited)),
      );
    for (const input of [{ sort: "tokens" }, { sort: "cost_usd" }, { min_cost_usd: 0 }, { min_tokens: 1 }])
      await expect(attached("getSpans", input)).rejects.toMatchObject({
        code: "invalid_input",
        hint: expect.stringContaining("spangate import"),
      });
    await expect(attached("annotateSpans", mark)).rejects.toThrow("read-only");
    await expect(attached("deleteProject", { project_identifier: "app" })).rejects.toThrow("read-only");
  });

  test("an ambiguous id asks for the trace or the project", async () => {
    await expect(app.call("getSpanAnnotations", { span_ids: [spanIdOf(2)] })).rejects.toMatchObject({
      code: "conflict",
      hint: expect.stringContaining(traceIdOf(4)),
    });
    await expect(app.call("getSession", { session_identifier: "chat" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("a caller limited to one project learns nothing of another", async () => {
    const secret = await app.call("getSession", { session_identifier: "chat", project_identifier: "secret" });
    const mark = { name: "x", score: 1 };
    const closed = [
      ["getProject", { project_identifier: "secret" }],
      ["getTrace", { trace_id: traceIdOf(4) }],
      ["getTrace", { trace_id: secret.traces[0].id }],
      ["getSession", { session_identifier: secret.id }],
      ["getSpanAnnotations", { span_ids: [spanIdOf(6)] }],
      ["annotateSpans", { annotations: [{ span_id: spanIdOf(6), ...mark }] }],
      ["annotateTraces", { annotations: [{ trace_id: traceIdOf(4), ...mark }] }],
      ["deleteTraces", { trace_ids: [traceIdOf(4)] }],
      ["deleteProject", { project_identifier: "secret" }],
    ];
    for (const [tool, input] of closed)
      await expect(app.call(tool, input, limited), tool).rejects.toMatchObject({ code: "not_found" });
    await expect(app.call("getProject", { project_identifier: "secrt" }, limited)).rejects.toMatchObject({
      hint: "Look with listProjects.",
    });
    const open = [
      ["listProjects", {}],
      ["listTraces", { session_id: "chat" }],
      ["listSessions", {}],
      ["getSpans", {}],
      ["getSpans", { trace_ids: [traceIdOf(4)] }],
      ["getSpans", { span_ids: [spanIdOf(2)] }],
      ["getSpanAnnotations", {}],
      ["getSpanAnnotations", { span_ids: [spanIdOf(2)] }],
      ["getSession", { session_identifier: "chat" }],
    ];
    for (const [tool, input] of open)
      expect(JSON.stringify(await app.call(tool, input, limited)), tool).not.toMatch(/secret|"trace_id":"0+4"/);
  });
});

describe.each(backends)("changing traces on %s", (backend) => {
  test("an annotation is replaced by its like, and one bad target writes none", async () => {
    await using app = await openFilled(backend);
    const again = { span_id: spanIdOf(4), name: "quality", score: 0.5, metadata: { by: "test" } };
    await expect(
      app.call("annotateSpans", { annotations: [again, { ...again, span_id: spanIdOf(77) }] }),
    ).rejects.toMatchObject({ code: "not_found" });
    await expect(app.call("annotateSpans", { annotations: [{ span_id: spanIdOf(4), name: "empty" }] })).rejects.toThrow(
      "needs a label",
    );
    const read = async () => (await app.call("getSpanAnnotations", { span_ids: [spanIdOf(4)] })).annotations;
    const [before] = await read();
    expect(before.score).toBe(0);
    await app.call("annotateSpans", {
      annotations: [again, { span_id: spanIdOf(2), trace_id: traceIdOf(4), name: "x", score: 1 }],
    });
    expect(await read()).toMatchObject([
      { id: before.id, score: 0.5, annotator_kind: "LLM", metadata: { by: "test" } },
    ]);
  });

  test("spans that arrive between pages do not shift the next", async () => {
    await using app = await openFilled(backend);
    const first = await app.call("getSpans", { limit: 3 });
    await createSpanWriter(app.store).write([testSpan(8, { trace: 5, at: 999 })], { caller: localCaller });
    expect(numbers((await app.call("getSpans", { cursor: first.nextCursor })).spans)).toEqual([4, 3, 2, 1]);
  });

  test("a tree shows each span once, through cycles and at any depth", async () => {
    await using app = await openTestTools(backend, tools);
    const line = Array.from({ length: 250 }, (_, at) => testSpan(at + 10, { parent: at + 9 }));
    const cycle = [testSpan(1, { parent: 3 }), testSpan(2, { parent: 3 }), testSpan(3, { parent: 2 })];
    await createSpanWriter(app.store).write([...line, ...cycle], { caller: localCaller });
    const { spans: tops } = await app.call("getTrace", { trace_id: traceIdOf(1), fields: ["name"] });
    const flat = (trees) => trees.flatMap((tree) => [tree, ...flat(tree.children)]);
    expect(numbers(tops)).toEqual([10, 110, 210, 3]);
    expect(numbers(flat(tops)).sort((a, b) => a - b)).toEqual(numbers([...cycle, ...line]));
  });

  test("deleting takes all that hangs from a trace, refits its session, and needs approval", async () => {
    await using app = await openFilled(backend);
    await expect(
      app.call("deleteProject", { project_identifier: "app" }, { policy: createPolicy() }),
    ).rejects.toMatchObject({ code: "denied" });
    await expect(app.call("deleteTraces", { project_identifier: "app" })).rejects.toMatchObject({
      code: "invalid_input",
    });
    expect(await app.call("deleteTraces", { trace_ids: [traceIdOf(1)] })).toEqual({
      deleted_traces: 1,
      deleted_spans: 3,
    });
    expect((await app.call("listSessions", { project_identifier: "app" })).sessions).toMatchObject([
      { trace_count: 1, start_time: "2026-01-15T09:01:00.000000Z" },
    ]);
    expect(await app.call("deleteTraces", { project_identifier: "app", until: "2026-01-15T09:01:30Z" })).toMatchObject({
      deleted_traces: 1,
    });
    expect((await app.call("listSessions", { project_identifier: "app" })).sessions).toEqual([]);
    expect(await app.call("deleteProject", { project_identifier: "secret" })).toEqual({
      deleted_traces: 1,
      deleted_spans: 2,
    });
    expect((await app.call("listProjects")).projects).toMatchObject([{ name: "app", trace_count: 1 }]);
    for (const table of [
      "span_annotations",
      "trace_annotations",
      "span_costs",
      "span_cost_details",
      "project_sessions",
    ])
      expect(await app.store.db.selectFrom(table).selectAll().execute(), table).toEqual([]);
    expect(await app.store.db.selectFrom("span_payloads").select("span_rowid").execute()).toHaveLength(1);
  });
});
