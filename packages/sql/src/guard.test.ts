import { DatabaseSync } from "node:sqlite";
import { localCaller } from "@spangate/core";
import {
  addSampleSpans,
  ask,
  backends,
  openTestPhoenix,
  openTestStore,
  testDatabaseUrl,
} from "@spangate/store/testing";
import { afterAll, describe, expect, test } from "vitest";
import { allowedFunctions } from "./index.ts";
import { openEngine } from "./testing/engine.ts";

const ofProject = "JOIN traces t ON t.id = s.trace_rowid JOIN projects p ON p.id = t.project_rowid WHERE p.name = 'a'";

const statements = [
  [
    `SELECT count(DISTINCT t.id) AS n FROM span_annotations sa JOIN spans s ON s.id = sa.span_rowid ${ofProject} AND sa.score = 1.0`,
    [{ n: 3 }],
  ],
  [
    `SELECT trace_id, s.name FROM spans s ${ofProject} ORDER BY s.start_time DESC LIMIT 1`,
    [{ trace_id: "trace-1000010", name: "call" }],
  ],
  [
    `SELECT s.name AS model, count(*) AS n FROM spans s ${ofProject} GROUP BY model ORDER BY model`,
    [
      { model: "call", n: 6 },
      { model: "chat", n: 6 },
    ],
  ],
  [
    `SELECT s.start_time, attributes -> 'llm.input_messages.0.message' AS message, attributes ->> 'a.flag' = 'true' AS flagged
     FROM spans s ${ofProject} AND s.start_time < '2026-01-01T02:03:00+02:00' ORDER BY s.latency_ms DESC LIMIT 1`,
    [{ start_time: expect.stringMatching(/^2026-01-01T00:02:00(\.0+)?Z$/), message: { role: "user" }, flagged: true }],
  ],
  [
    `SELECT time_bucket('5 minutes', s.start_time) AS at, round(percentile(s.latency_ms, 25), 2) AS p25
     FROM spans s ${ofProject} GROUP BY at ORDER BY at DESC LIMIT 1`,
    [{ at: expect.stringMatching(/^2026-01-01T00:10:00(\.0+)?Z$/), p25: 10.75 }],
  ],
  [
    `WITH RECURSIVE tree AS (
       SELECT s.*, 0 AS depth FROM spans s ${ofProject} AND parent_id IS NULL
       UNION ALL
       SELECT c.*, depth + 1 FROM tree JOIN spans c ON c.parent_id = tree.span_id AND c.trace_rowid = tree.trace_rowid
     ) SELECT count(*) AS n, max(depth) AS depth FROM tree`,
    [{ n: 12, depth: 1 }],
  ],
  [`SELECT p.name, max(t.latency_ms) AS ms FROM spans s ${ofProject} GROUP BY p.id`, [{ name: "a", ms: 120_000 }]],
  [
    "WITH span_payloads AS (SELECT 1 AS span_rowid) SELECT count(attributes ->> 'tool.name') AS n FROM spans WHERE project = 'a'",
    [{ n: 6 }],
  ],
];

describe.each(backends)("through the store on %s", async (backend) => {
  const ours = await openTestStore(backend);
  await addSampleSpans(ours, "a", 12);
  await addSampleSpans(ours, "b", 4);
  const phoenix = await openTestPhoenix(ours);
  afterAll(() => Promise.all([phoenix.close(), ours.close()]));

  test.each(statements)("both layouts answer %s", async (sql, rows) => {
    for (const store of [ours, phoenix]) {
      expect((await ask(store, sql)).rows).toEqual(rows);
      const limited = await store.check({ sql, caller: { ...localCaller, projects: ["a"] } });
      expect(JSON.parse((await store.query(limited)).text).rows).toEqual(rows);
    }
  });

  test("every allowed function is built into the engine, and none of PostgreSQL's has side effects", async () => {
    const engine = await openEngine(backend, testDatabaseUrl);
    const builtIn = await engine
      .run(
        backend === "sqlite"
          ? "SELECT name FROM pragma_function_list"
          : "SELECT proname FROM pg_proc WHERE provolatile <> 'v'",
      )
      .finally(engine.close);
    const others = [...allowedFunctions[backend]].filter((name) => !builtIn.flat().includes(name));
    const rewrittenOrGrammar = ["percentile", "median", "nullif", "coalesce", "grouping", "greatest", "least"];
    expect(others.sort()).toEqual(
      (backend === "sqlite" ? ["time_bucket"] : [...rewrittenOrGrammar, "time_bucket", "random"]).sort(),
    );
  });
});

test("a time that Phoenix stored without a fraction equals the same instant", async () => {
  await using ours = await openTestStore("sqlite");
  await addSampleSpans(ours, "a", 2);
  await using phoenix = await openTestPhoenix(ours);
  using file = new DatabaseSync(phoenix.location.db);
  file.exec("UPDATE projects SET created_at = '2026-01-01 10:00:00'");
  const { rows } = await ask(phoenix, "SELECT name FROM projects WHERE created_at = '2026-01-01T10:00:00Z'");
  expect(rows).toEqual([{ name: "a" }]);
});
