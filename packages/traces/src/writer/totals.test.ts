import { crc32 } from "node:zlib";
import { localCaller } from "@spangate/core";
import { sql } from "@spangate/store";
import { backends, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { spanIdOf, testSpan } from "../testing/index.ts";

const as = { caller: localCaller };
const agent = (id, tokens, parent?) => testSpan(id, { kind: "AGENT", tokens, parent });
const llm = (id, tokens, parent?) => testSpan(id, { tokens, parent });
const plain = (id, kind, parent?) => testSpan(id, { kind, parent });

/** Each case lists its spans, and the input tokens that stand on each. */
const cases = {
  "an agent that repeats its children": [
    [agent(1, [113, 11]), llm(2, [56, 5], 1), llm(3, [57, 6], 1)],
    [null, 56, 57],
  ],
  "an agent that accumulates earlier traces": [
    [agent(1, [900, 90]), plain(2, "CHAIN", 1), llm(3, [57, 6], 2)],
    [null, null, 57],
  ],
  "wrappers from other instrumentations, with a span between": [
    [llm(1, [50, 5]), llm(2, [50, 5], 1), plain(3, undefined, 2), llm(4, [50, 5], 3)],
    [null, null, null, 50],
  ],
  "a parent whose children state nothing": [
    [agent(1, [132, 850]), plain(2, "LLM", 1), llm(3, [0, 0], 1)],
    [132, null, 0],
  ],
  "a model call whose tool makes a call of its own": [
    [llm(1, [100, 10]), plain(2, "TOOL", 1), llm(3, [7, 1], 2)],
    [100, null, 7],
  ],
  "a span that states just the sum under its tool": [
    [agent(1, [9, 3]), plain(2, "TOOL", 1), llm(3, [4, 1], 2), llm(4, [5, 2], 2)],
    [null, null, 4, 5],
  ],
  "a span that only matches part of what is under its tool": [
    [agent(1, [4, 1]), plain(2, "TOOL", 1), llm(3, [4, 1], 2), llm(4, [5, 2], 2)],
    [4, null, 4, 5],
  ],
  "an agent over an embedding": [
    [agent(1, [100, 10]), testSpan(2, { kind: "EMBEDDING", tokens: [8, 0], parent: 1 })],
    [100, 8],
  ],
  "a span that is its own parent": [
    [llm(1, [5, 1], 1), plain(2, "TOOL", 1)],
    [5, null],
  ],
  "a cycle": [
    [llm(1, [5, 1], 3), llm(2, [5, 1], 1), llm(3, [5, 1], 2)],
    [null, null, 5],
  ],
};

describe.each(backends)("totals on %s", (backend) => {
  test("each token and dollar stands on one span, in any order", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    for (const [title, [spans, expected]] of Object.entries(cases)) {
      for (const batches of [[spans], spans.map((span) => [span]), spans.toReversed().map((span) => [span])]) {
        await store.db.deleteFrom("traces").execute();
        for (const batch of batches) await writer.write(batch, as);
        const rows = await store.db
          .selectFrom(store.relation("spans", localCaller).as("s"))
          .leftJoin("span_costs as c", "c.span_rowid", "s.id")
          .selectAll("s")
          .select(["c.prompt_tokens", "c.total_cost"])
          .orderBy("span_id")
          .execute();
        expect(
          rows.map((row) => row.input_tokens),
          title,
        ).toEqual(expected);
        expect(
          rows.map((row) => row.llm_token_count_prompt),
          title,
        ).toEqual(expected);
        expect(
          rows.map((row) => row.prompt_tokens),
          title,
        ).toEqual(expected);
        expect(
          rows.map((row) => row.total_cost),
          title,
        ).toEqual(rows.map((row) => row.cost_usd));
        expect(
          rows.map((row) => row.cost_usd === null),
          title,
        ).toEqual(expected.map((count) => count === null));
        expect(rows[0].cumulative_llm_token_count_prompt, title).toBe(expected.reduce((sum, count) => sum + count, 0));
      }
    }
  });

  test("a cost that is stated without tokens is not repeated above it", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const costing = (id, parent) => testSpan(id, { parent, attributes: { "llm.cost.total": 0.5 } });
    for (const span of [agent(1, [70, 7]), costing(2, 1), costing(3, 2)]) await writer.write([span], as);
    const rows = await store.db.selectFrom("spans").select(["input_tokens", "cost_usd"]).orderBy("id").execute();
    expect(rows.map(Object.values)).toEqual([
      [70, null],
      [null, null],
      [null, 0.5],
    ]);
  });

  const failedStep = (id, parent) => testSpan(id, { kind: "TOOL", tokens: [2, 1], parent, statusCode: "ERROR" });
  const shapes = {
    deep: (id) => failedStep(id, id > 1 ? id - 1 : undefined),
    wide: (id) => failedStep(id, id > 1 ? 1 : undefined),
  };
  const orders = {
    "parents first": (ids) => ids,
    "children first": (ids) => ids.toReversed(),
    "every other span first": (ids) => ids.toSorted((a, b) => (a % 2) - (b % 2) || a - b),
    shuffled: (ids) => ids.toSorted((a, b) => crc32(String(a)) - crc32(String(b))),
  };

  test.each(Object.keys(shapes).flatMap((shape) => Object.keys(orders).map((order) => [shape, order])))(
    "a %s trace that arrives %s costs a bounded number of rows for each span",
    async (shape, order) => {
      await using store = await openTestStore(backend);
      let rowsTouched = 0;
      const counting = store.db.withPlugin({
        transformQuery: ({ node }) => node,
        async transformResult({ result }) {
          rowsTouched += result.rows.length + Number(result.numAffectedRows ?? 0);
          return result;
        },
      });
      const writer = createSpanWriter({ ...store, writable: () => counting });
      const size = 600;
      const spans = orders[order](Array.from({ length: size }, (_, at) => at + 1)).map(shapes[shape]);
      for (let at = 0; at < size; at += 12) await writer.write(spans.slice(at, at + 12), as);
      // Updating every ancestor for each batch would touch about 50 rows a span here.
      expect(rowsTouched / size).toBeLessThan(20);

      const errorsUnder = async (id) => {
        const row = await store.db
          .selectFrom(store.relation("spans", localCaller).as("s"))
          .select("cumulative_error_count")
          .where("span_id", "=", spanIdOf(id))
          .executeTakeFirstOrThrow();
        return row.cumulative_error_count;
      };
      const expected = [size, shape === "deep" ? size - 299 : 1];
      expect([await errorsUnder(1), await errorsUnder(300)]).toEqual(expected);
      await writer.settle();
      expect([await errorsUnder(1), await errorsUnder(300)]).toEqual(expected);
      expect(await store.db.selectFrom("spans").select("id").where(sql`subtree_errors is null`).execute()).toEqual([]);
    },
  );

  test("usage at the foot of a deep line takes over from a wrapper at its top", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const line = Array.from({ length: 300 }, (_, at) => testSpan(at + 2, { parent: at + 1 }));
    await writer.write([agent(1, [70, 7]), ...line], as);
    await writer.write([testSpan(302, { parent: 301, statusCode: "ERROR" })], as);
    await writer.write([llm(303, [30, 3], 302)], as);
    const rows = await store.db
      .selectFrom("spans")
      .select(["span_id", "input_tokens"])
      .where("input_tokens", ">", 0)
      .execute();
    expect(rows).toEqual([{ span_id: spanIdOf(303), input_tokens: 30 }]);
  });
});
