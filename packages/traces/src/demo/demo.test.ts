import { localCaller } from "@spangate/core";
import { backends, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { fullSpan } from "../readers/testing/samples.ts";
import { demoOptions, generateTraces, loadDemo } from "./index.ts";

const traces = [...generateTraces(demoOptions)];
const spans = traces.flatMap((trace) => trace.spans);
const annotations = traces.flatMap((trace) => trace.annotations);
const kindOf = (span) => span.attributes["openinference.span.kind"];
const latency = (span) => Number(span.endNs - span.startNs);

test.each([0, 1, 7, 1000])("exactly %i spans are made, with no annotation or parent left dangling", (count) => {
  const made = [...generateTraces({ seed: 5, spans: count })];
  const ids = new Set(made.flatMap((trace) => trace.spans.map((span) => span.spanId)));
  expect(ids.size).toBe(count);
  const named = made.flatMap((trace) => [
    ...trace.spans.map((span) => span.parentId),
    ...trace.annotations.map((note) => note.spanId),
  ]);
  expect(named.filter((id) => id !== null && !ids.has(id))).toEqual([]);
});

test("one seed gives the same traces, and another gives others", () => {
  const first = (seed) => generateTraces({ seed, spans: 1e9 }).next().value;
  expect(first(3)).toEqual(first(3));
  expect(first(3).spans[0].traceId).not.toBe(first(4).spans[0].traceId);
});

test("every span lies within its parent", () => {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const outside = spans.filter(
    (span) =>
      span.parentId && (span.startNs < byId.get(span.parentId).startNs || span.endNs > byId.get(span.parentId).endNs),
  );
  expect(outside).toEqual([]);
});

test("model calls hold 2 to 20 KB of messages", () => {
  const sizes = spans.filter((span) => kindOf(span) === "LLM").map((span) => span.attributes["input.value"].length);
  expect(Math.min(...sizes)).toBeGreaterThan(2048);
  expect(Math.max(...sizes)).toBeLessThan(20_480);
});

test("the demo has every kind of span, retries, long sessions and labelled errors", () => {
  expect(new Set(spans.map(kindOf))).toEqual(
    new Set(["CHAIN", "AGENT", "LLM", "TOOL", "RETRIEVER", "EMBEDDING", undefined]),
  );
  const tries = [
    ...Map.groupBy(
      spans.filter((span) => kindOf(span) === "TOOL"),
      (span) => span.parentId,
    ).values(),
  ];
  expect(
    tries.filter(([first, second]) => first.statusCode === "ERROR" && second?.statusCode === "OK").length,
  ).toBeGreaterThan(10);
  expect(Map.groupBy(traces, (trace) => trace.spans[0].attributes["session.id"]).size).toBeLessThan(traces.length / 2);
  expect(annotations.filter(({ label, score }) => label === "Tool-related" && score === 1).length).toBeGreaterThan(5);
  expect(annotations.filter(({ name }) => name === "trail_reliability")).toHaveLength(traces.length);
});

test("one model alone is slower in the last two hours", () => {
  const later = BigInt(Date.parse("2026-01-15T13:00Z")) * 1_000_000n;
  const mean = (some) => some.reduce((sum, span) => sum + latency(span), 0) / some.length;
  const slowed = [
    ...Map.groupBy(
      spans.filter((span) => kindOf(span) === "LLM"),
      (span) => span.attributes["llm.model_name"],
    ),
  ].filter(
    ([, calls]) =>
      mean(calls.filter((span) => span.startNs >= later)) > 1.5 * mean(calls.filter((span) => span.startNs < later)),
  );
  expect(slowed.map(([model]) => model)).toEqual(["gpt-4o"]);
});

describe.each(backends)("the demo project on %s", (backend) => {
  test("an interrupted load is finished, priced and described, and a further load adds nothing", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store, {});
    await writer.write(spans.slice(0, 40), { caller: localCaller });
    await loadDemo(store, writer);
    await loadDemo(store, writer);

    const stored = await store.db.selectFrom("spans").select(["span_kind", "status_code", "cost_usd"]).execute();
    expect(stored).toHaveLength(3624);
    expect(stored.filter((span) => span.span_kind === "LLM" && span.status_code === "OK" && !span.cost_usd)).toEqual(
      [],
    );
    expect(await store.db.selectFrom("span_annotations").select("id").execute()).toHaveLength(annotations.length);
    expect(await store.db.selectFrom("projects").selectAll().execute()).toMatchObject([
      { name: "demo", description: expect.stringContaining("Synthetic") },
    ]);
  });

  test("a user's own project of that name is not mixed with it", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store, {});
    await writer.write([fullSpan], { project: "demo", caller: localCaller });
    await expect(loadDemo(store, writer)).rejects.toMatchObject({ code: "conflict" });
    expect(await store.db.selectFrom("spans").select("id").execute()).toHaveLength(1);
  });
});
