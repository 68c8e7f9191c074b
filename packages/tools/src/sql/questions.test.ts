import { localCaller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { backends, openTestPhoenix, openTestStore } from "@spangate/store/testing";
import { createSpanWriter, generateTraces } from "@spangate/traces";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { toolCaller } from "../testing/index.ts";
import { sqlTools } from "./tools.ts";

const traces = [...generateTraces({ seed: 7, spans: 600 })];
const otherProject = [...generateTraces({ seed: 8, spans: 60, project: "other" })];
const annotations = traces.flatMap((trace) => trace.annotations);
const errors = annotations.filter(({ name }) => name === "trail_error");
const spans = traces
  .flatMap((trace) => trace.spans)
  .map(({ spanId, name, startNs, endNs, attributes }) => ({
    span_id: spanId,
    name,
    ms: Number(endNs - startNs) / 1e6,
    kind: String(attributes["openinference.span.kind"] ?? "UNKNOWN"),
    window: new Date(Number(startNs / 600_000_000_000n) * 600_000).toISOString().replace("Z", "000Z"),
  }));

const near = (value: number) => expect.closeTo(value, 2);
const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

function p95(values: number[]) {
  const rank = (values.length - 1) * 0.95;
  const [low = 0, high = low] = values.sort((a, b) => a - b).slice(Math.floor(rank));
  return low + (high - low) * (rank % 1);
}

const countBy = (key: "kind" | "window") =>
  [...Map.groupBy(spans, (span) => span[key])].sort().map(([value, group]) => ({ value, n: group.length }));

const questions: [string, object[]][] = [
  [
    `SELECT COUNT(DISTINCT t.id) AS n FROM span_annotations sa JOIN spans s ON s.id = sa.span_rowid
     JOIN traces t ON t.id = s.trace_rowid JOIN projects p ON p.id = t.project_rowid
     WHERE p.name = 'demo' AND sa.name = 'trail_error' AND sa.score = 1.0`,
    [{ n: new Set(errors.filter(({ score }) => score === 1).map(({ traceId }) => traceId)).size }],
  ],
  [
    "SELECT percentile(latency_ms, 95) AS ms FROM spans WHERE project = 'demo' AND span_kind = 'LLM'",
    [{ ms: near(p95(spans.filter(({ kind }) => kind === "LLM").map(({ ms }) => ms))) }],
  ],
  [
    "SELECT time_bucket('10 minutes', start_time) AS value, count(*) AS n FROM spans WHERE project = 'demo' GROUP BY 1 ORDER BY 1",
    countBy("window"),
  ],
  ["SELECT avg(latency_ms) AS ms FROM spans WHERE project = 'demo'", [{ ms: near(mean(spans.map(({ ms }) => ms))) }]],
  [
    "SELECT span_id, name, latency_ms AS ms FROM spans WHERE project = 'demo' ORDER BY ms DESC, span_id LIMIT 5",
    spans
      .toSorted((a, b) => b.ms - a.ms || a.span_id.localeCompare(b.span_id))
      .slice(0, 5)
      .map(({ span_id, name, ms }) => ({ span_id, name, ms: near(ms) })),
  ],
  ["SELECT span_kind AS value, count(*) AS n FROM spans WHERE project = 'demo' GROUP BY 1 ORDER BY 1", countBy("kind")],
  [
    "SELECT count(*) AS n FROM span_annotations WHERE project = 'demo' AND name = 'trail_error' AND label = 'Tool-related'",
    [{ n: errors.filter(({ label }) => label === "Tool-related").length }],
  ],
  [
    "SELECT avg(score) AS score FROM span_annotations WHERE project = 'demo' AND name = 'trail_reliability'",
    [
      {
        score: near(
          mean(annotations.filter(({ name }) => name === "trail_reliability").map(({ score }) => Number(score))),
        ),
      },
    ],
  ],
];

describe.each(backends)("common questions about generated spans on %s", (backend) => {
  let stores: Store[];
  beforeAll(async () => {
    const store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const all = [...traces, ...otherProject];
    await writer.write(
      all.flatMap((trace) => trace.spans),
      { caller: localCaller },
    );
    await writer.annotate(
      all.flatMap((trace) => trace.annotations),
      { caller: localCaller },
    );
    stores = [store, await openTestPhoenix(store)];
  });
  afterAll(() => Promise.all(stores.map((store) => store.close())));

  test.each(questions)("have the same right answer in our layout and in Phoenix's: %s", async (sql, expected) => {
    expect(expected).not.toContainEqual({ n: 0 });
    for (const store of stores)
      expect((await toolCaller(store, sqlTools)("executeSql", { sql })).rows).toEqual(expected);
  });
});
