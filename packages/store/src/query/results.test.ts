import { localCaller } from "@spangate/core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Store } from "../index.ts";
import { askPastGuard } from "../testing/agent-sql.ts";
import { addSampleSpans, ask, backends, openTestStore } from "../testing/index.ts";

const infinity = { sqlite: "9e999", postgres: "'Infinity'::float8" };
const bytes = { sqlite: "x'00ff'", postgres: "'\\x00ff'::bytea" };

describe.each(backends)("results on %s", (backend) => {
  let store: Store;
  beforeAll(async () => {
    store = await openTestStore(backend);
    await addSampleSpans(store, "a", 4);
  });
  afterAll(() => store.close());

  test("counts, sums and averages are numbers, times are ISO 8601, and JSON is JSON", async () => {
    const totals =
      "SELECT count(*) AS n, sum(id - 1000000) AS s, avg(id - 1000000) AS a, max(end_time) AS t FROM spans";
    expect((await ask(store, totals)).rows).toEqual([{ n: 4, s: 6, a: 1.5, t: "2026-01-01T00:03:00.003500Z" }]);
    expect((await ask(store, "SELECT attributes, model FROM spans WHERE id = 1000001")).rows).toEqual([
      { attributes: { tool: { name: "a-tool" } }, model: null },
    ]);
  });

  test.each([
    ["9007199254740991", 9007199254740991, undefined],
    ["0.1", 0.1, undefined],
    ["'\"\\ é 😀\n'", '"\\ é 😀\n', undefined],
    ["9007199254740993", "9007199254740993", "integers past 2^53"],
    ["-9223372036854775807", "-9223372036854775807", "integers past 2^53"],
    [`-${infinity[backend]}`, "-Infinity", "Infinity"],
    [bytes[backend], "00ff", "hex"],
  ])("%s arrives whole", async (literal, x, note) => {
    expect(await askPastGuard(store, `SELECT ${literal}`)).toMatchObject({
      rows: [{ x }],
      notes: note ? [expect.stringContaining(note)] : [],
    });
  });

  test("a long integer inside JSON keeps its digits", async () => {
    const value = `'{"id": 9007199254740993}'`;
    const { rows, notes } = await ask(
      store,
      `SELECT ${backend === "sqlite" ? `json(${value})` : `${value}::jsonb`} AS x`,
    );
    expect(rows).toEqual([{ x: { id: "9007199254740993" } }]);
    expect(notes.join()).toContain("2^53");
  });

  test.runIf(backend === "postgres")("arrays are lists of their items", async () => {
    const { rows } = await askPastGuard(store, "SELECT ARRAY[[1, NULL], [9007199254740993, 2]]");
    expect(rows).toEqual([
      {
        x: [
          [1, null],
          ["9007199254740993", 2],
        ],
      },
    ]);
  });

  test("a statement and a result larger than a pipe's buffer cross whole", async () => {
    const text = "é😀".repeat(200_000);
    const checked = await store.check({ sql: "SELECT ? || '' AS x", params: [text], caller: localCaller });
    expect(JSON.parse((await store.query(checked)).text).rows[0].x === text).toBe(true);
  });

  test("an error from the database is the author's to fix, and the next statement runs", async () => {
    const failing = "SELECT abs(-9223372036854775807 - 1) AS x";
    await expect(ask(store, failing)).rejects.toMatchObject({ code: "invalid_input", message: /overflow|range/ });
    expect((await ask(store, "SELECT 1 AS x")).rows).toEqual([{ x: 1 }]);
  });
});
