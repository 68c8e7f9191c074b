import { DatabaseSync } from "node:sqlite";
import { defaultLimits, localCaller } from "@spangate/core";
import { backends, testDatabaseUrl } from "@spangate/store/testing";
import { afterAll, describe, expect, test } from "vitest";
import { loadGuard, visibleTables } from "./index.ts";
import { limitedCaller, openEngine } from "./testing/engine.ts";
import { catalogOf, setUp } from "./testing/tables.ts";

describe.each(backends)("scopes on %s", async (dialect) => {
  const engine = await openEngine(dialect, testDatabaseUrl);
  afterAll(engine.close);
  const limited = (sql, params) => engine.values(sql, params, limitedCaller);
  const catalog = catalogOf(dialect);

  test.each([
    ["SELECT count(*) FROM spans", [5]],
    ["SELECT count(*) FROM spans WHERE project = 'hidden' OR 1 = 1", [5]],
    ["SELECT count(*) FROM spans WHERE project = 'hidden'", [0]],
    ["SELECT (SELECT count(*) FROM traces) + (SELECT count(*) FROM main.projects)", [4]],
    ["SELECT count(*) FROM projects p FULL JOIN spans s ON s.id = p.id + 100", [6]],
    ["SELECT input FROM spans ORDER BY id DESC LIMIT 1", ['{"q":"question 5"}']],
    ["WITH projects AS (SELECT 2 AS id, 'app' AS name) SELECT id FROM traces ORDER BY id", [1, 2, 4]],
    ["SELECT (SELECT count(*) FROM spans s WHERE s.trace_rowid = t.id) FROM traces t ORDER BY id", [3, 2, 0]],
    ["SELECT code FROM runs", ["mine"]],
  ])("%s sees only the caller's rows", async (sql, expected) => {
    expect(await engine.values(sql)).not.toEqual(expected);
    expect(await limited(sql)).toEqual(expected);
  });

  const fails = dialect === "sqlite" ? "json_extract('{}', name)" : "CAST(name AS integer)";
  const trap = `CASE WHEN name IN ('secret', 'hidden') THEN ${fails} END`;
  test.each([
    `SELECT id FROM spans WHERE ${trap} = 1`,
    `SELECT id FROM spans WHERE span_id = 'c1' AND ${trap} = 1`,
    `SELECT id FROM projects WHERE ${trap} = 1`,
    `SELECT t.id FROM traces t JOIN spans s ON ${trap} = t.id`,
    `SELECT x FROM (SELECT ${trap} AS x FROM spans) s WHERE x = 1`,
    `SELECT name FROM spans GROUP BY name HAVING ${trap} = 1`,
  ])("%s raises no error on a row outside the scope", async (sql) => {
    await expect(engine.rows(sql)).rejects.toThrow(/secret|hidden/);
    expect(await limited(sql)).toEqual([]);
  });

  test("a table that is not tied to a project is closed, and left out of hints", () => {
    expect(engine.refusal("SELECT 1 FROM prices", [], limitedCaller)).toMatch(
      /^forbidden: prices is not tied to a project/,
    );
    expect(engine.refusal("SELECT 1 FROM price", [], limitedCaller)).not.toContain("prices");
    expect(visibleTables(catalog, limitedCaller).map(({ name }) => name)).toEqual([
      "spans",
      "traces",
      "projects",
      "runs",
    ]);
  });

  test("only an unlimited admin sees every owner's rows", async () => {
    const count = (caller) => engine.values("SELECT count(*) FROM runs", [], { ...limitedCaller, ...caller });
    expect(await count({ role: "admin", projects: null })).toEqual([2]);
    expect(await count({ role: "admin" })).toEqual([1]);
    expect(await count({ projects: null })).toEqual([1]);
  });

  test.each([[[]], [["x') OR ('a' = 'a", "\\') OR 1 = 1 --"]]])("the projects %j match nothing", async (projects) => {
    expect(await engine.values("SELECT count(*) FROM spans", [], { ...limitedCaller, projects })).toEqual([0]);
  });

  test.runIf(dialect === "postgres")("a whole row holds only the catalog's columns", async () => {
    const [row] = await engine.values("SELECT to_jsonb(s) FROM spans s WHERE id = 1");
    expect(JSON.parse(row)).toMatchObject({ name: "agent", attributes: { a: 1 } });
    expect(row).not.toContain("internal");
  });
});

describe("SQLite's work", async () => {
  const db = new DatabaseSync(":memory:");
  for (const statement of setUp("sqlite")) db.exec(statement);
  let reads = 0;
  db.function("counted", (value) => {
    reads++;
    return value;
  });
  const guard = await loadGuard(
    catalogOf("sqlite", (name) => `SELECT counted(p.${name}) FROM payloads p WHERE p.id = t.id`),
  );
  const textOf = (sql, caller) => guard.check({ sql, params: [], caller, limits: defaultLimits }).text;
  const plan = (sql, caller) =>
    db
      .prepare(`EXPLAIN QUERY PLAN ${textOf(sql, caller)}`)
      .all()
      .map(({ detail }) => detail)
      .join("\n");

  test("counts by bucket read ranges of an index, with no sort", () => {
    const sql = "SELECT time_bucket('1 hour', start_time), count(*) FROM spans WHERE project = 'app' GROUP BY 1";
    expect(plan(sql, localCaller)).toContain("COVERING INDEX by_project (project=? AND start_time>? AND start_time<?)");
    expect(plan(sql, localCaller)).not.toContain("TEMP B-TREE");
  });

  describe.each([localCaller, limitedCaller])("for $name", (caller) => {
    test.each([
      ["SELECT count(*) FROM (SELECT * FROM spans LIMIT 100)", 0],
      ["WITH s AS MATERIALIZED (SELECT * FROM spans) SELECT a.name FROM s a JOIN s b ON b.parent_id = a.span_id", 0],
      [
        "WITH RECURSIVE r AS (SELECT * FROM spans UNION ALL SELECT c.* FROM spans c JOIN r ON c.parent_id = r.span_id) SELECT name FROM r",
        0,
      ],
      ["SELECT input FROM spans WHERE name || '' = 'search'", 1],
      ["SELECT * FROM spans ORDER BY id + 0 DESC LIMIT 1", 2],
      [
        "SELECT substr(s.input, 1, 9) FROM spans s JOIN traces t ON t.id = s.trace_rowid ORDER BY s.end_time DESC LIMIT 2 OFFSET 1",
        2,
      ],
    ])("%s reads %d heavy values", (sql, expected) => {
      reads = 0;
      db.prepare(textOf(sql, caller)).all();
      expect(reads).toBe(expected);
    });

    test.each([
      [
        "SELECT median(latency_ms) FROM spans WHERE project = 'app' AND span_kind = 'LLM'",
        /COVERING INDEX by_kind \(project=\? AND span_kind=\?/,
      ],
      ["SELECT input FROM spans WHERE id = 3", /SEARCH t USING INTEGER PRIMARY KEY/],
      ["SELECT (SELECT count(*) FROM spans s WHERE s.id = t.id) FROM traces t", /SEARCH \w+ USING INTEGER PRIMARY KEY/],
    ])("%s searches by index", (sql, expected) => {
      expect(plan(sql, caller)).toMatch(expected);
    });
  });
});
