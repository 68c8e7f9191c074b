import { localCaller } from "@spangate/core";
import { backends, openTestStore } from "@spangate/store/testing";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { testSpan } from "../testing/index.ts";

const optional = (value, freq) => fc.option(value, { nil: undefined, freq });

/** Parents are drawn freely, so there are cycles, absent parents and several roots. Counts are few, so that sums coincide. */
const sketch = fc.record({
  parent: optional(fc.integer({ min: 1, max: 9 }), 8),
  kind: fc.constantFrom("LLM", "LLM", "AGENT", "TOOL", "CHAIN", "EMBEDDING"),
  tokens: optional(fc.constantFrom([0, 0], [10, 1], [10, 1], [20, 2], [7, 0]), 3),
  statusCode: fc.constantFrom("OK", "OK", "ERROR"),
  project: fc.constantFrom("a", "a", "b"),
  attributes: fc.constantFrom({}, {}, { "session.id": "x" }, { "session.id": "y" }, { "llm.cost.total": 0.5 }),
  at: fc.integer({ min: 0, max: 20 }),
  seconds: fc.integer({ min: 0, max: 20 }),
});

const spans = fc
  .array(fc.array(sketch, { minLength: 4, maxLength: 8 }), { minLength: 12, maxLength: 12 })
  .map((traces) =>
    traces.flatMap((sketches, trace) => sketches.map((one, at) => testSpan(at + 1, { ...one, trace: trace + 1 }))),
  );

const deliveries = spans.chain((all) => {
  const withRepeats = [...all, ...all.filter((_, at) => at % 3 === 0)];
  return fc.tuple(
    fc.constant(all),
    fc.shuffledSubarray(withRepeats, { minLength: withRepeats.length }),
    fc.integer({ min: 5, max: 40 }),
  );
});

/** Every table that agent SQL sees, with each row id replaced by the key of the row that it names. */
async function tablesOf(store) {
  const keys = {};
  async function read(table, references, keyOf) {
    const rows = await store.db.selectFrom(store.relation(table, localCaller).as("t")).selectAll().execute();
    keys[table] = new Map();
    const keyed = rows.map(({ id, created_at, updated_at, usage_covered, cycle_cut, ...row }) => {
      for (const [column, target] of Object.entries(references)) row[column] = keys[target].get(row[column]) ?? null;
      const key = keyOf.map((column) => row[column]).join();
      keys[table].set(id, key);
      return [key, row];
    });
    return { count: rows.length, ...Object.fromEntries(keyed) };
  }
  return [
    await read("projects", {}, ["name"]),
    await read("generative_models", {}, ["provider", "name"]),
    await read("project_sessions", { project_id: "projects" }, ["project_id", "session_id"]),
    await read("traces", { project_rowid: "projects", project_session_rowid: "project_sessions" }, ["trace_id"]),
    await read("spans", { trace_rowid: "traces" }, ["trace_id", "span_id"]),
    await read("span_costs", { span_rowid: "spans", trace_rowid: "traces", model_id: "generative_models" }, [
      "span_rowid",
    ]),
    await read("span_cost_details", { span_cost_id: "span_costs" }, ["span_cost_id", "token_type", "is_prompt"]),
  ];
}

async function tablesAfter(store, sent, size) {
  await store.db.deleteFrom("projects").execute();
  const writer = createSpanWriter(store);
  for (let at = 0; at < sent.length; at += size) await writer.write(sent.slice(at, at + size), { caller: localCaller });
  return tablesOf(store);
}

test.each(backends)(
  "shuffled, split and repeated batches on %s give the tables that one batch gives on SQLite",
  async (backend) => {
    await using reference = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    await fc.assert(
      fc.asyncProperty(deliveries, async ([all, shuffled, size]) => {
        expect(await tablesAfter(store, shuffled, size)).toEqual(await tablesAfter(reference, all, all.length));
      }),
      { seed: 4, numRuns: 12, endOnFailure: true },
    );
  },
);
