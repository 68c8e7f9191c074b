import { localCaller } from "@spangate/core";
import { addSampleSpans, backends, endless, openTestPhoenix } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { ToolContext } from "../context.ts";
import { openTestTools, type TestTools, toolCaller } from "../testing/index.ts";
import { sqlTools } from "./tools.ts";

const onlyBeta = { caller: { ...localCaller, id: "b", role: "viewer" as const, projects: ["beta"] } };
const described = (text: string) => [...text.matchAll(/CREATE TABLE (\w+)/g)].map((match) => match[1]);

describe.each(backends)("the SQL tools on %s", (backend) => {
  let tools: TestTools<ToolContext>;
  const execute = (input: object, overrides?: Partial<ToolContext>) => tools.call("executeSql", input, overrides);
  const schema = (input?: object, overrides?: Partial<ToolContext>) =>
    tools.call("describeSqlSchema", input, overrides);
  beforeAll(async () => {
    tools = await openTestTools(backend, sqlTools);
    await addSampleSpans(tools.store, "alpha", 10);
    await addSampleSpans(tools.store, "beta", 4);
  });
  afterAll(() => tools[Symbol.asyncDispose]());

  test("rows are objects, and a repeated column name loses no value", async () => {
    const result = await execute({ sql: "SELECT s.name, p.name FROM spans s, projects p ORDER BY s.id, p.id LIMIT 1" });
    expect(result).toMatchObject({ row_count: 1, row_count_is_partial: false });
    expect(result.columns.map((name: string) => result.rows[0][name])).toEqual(["chat", "alpha"]);
  });

  test("params bind text, numbers, times, booleans and null", async () => {
    const sql = `SELECT count(*) AS n FROM spans
      WHERE project = ? AND latency_ms > ? AND start_time < ? AND (id > 0) = ? AND coalesce(?, name) = name`;
    const { rows } = await execute({ sql, params: ["alpha", 1.75, "2026-01-01T01:05:00+01:00", true, null] });
    expect(rows).toEqual([{ n: 3 }]);
    await expect(execute({ sql, params: [["alpha"]] })).rejects.toThrow(/params\[0\]: Expected a string, number/);
  });

  test("row_limit says whether it cut anything", async () => {
    const sql = "SELECT id FROM spans";
    expect(await execute({ sql, row_limit: 13 })).toMatchObject({ row_count: 13, row_count_is_partial: true });
    expect(await execute({ sql, row_limit: 14 })).toMatchObject({ row_count: 14, row_count_is_partial: false });
    await expect(execute({ sql, row_limit: 0 })).rejects.toThrow("row_limit");
  });

  test("validate_only asks the database without running the statement", async () => {
    expect(await execute({ sql: endless, validate_only: true })).toMatchObject({
      columns: ["n"],
      rows: [],
      notes: [expect.stringContaining("not run")],
    });
    const misused = { sql: "SELECT id FROM spans WHERE count(*) > 1", validate_only: true };
    await expect(execute(misused)).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("an invented column fails with the real ones, a CTE runs, and a write behind one does not", async () => {
    for (const sql of ["SELECT duration FROM spans", 'SELECT "nope" FROM spans'])
      await expect(execute({ sql })).rejects.toMatchObject({ hint: expect.stringContaining("latency_ms") });
    const { rows } = await execute({ sql: "-- why\nWITH x AS (SELECT 'delete' AS a) SELECT * FROM x;" });
    expect(rows).toEqual([{ a: "delete" }]);
    await expect(execute({ sql: "WITH x AS (SELECT 1) DELETE FROM spans" })).rejects.toThrow();
    expect((await execute({ sql: "SELECT count(*) AS n FROM spans" })).rows).toEqual([{ n: 14 }]);
  });

  test("a cancelled call stops its statement", async () => {
    const cancelled = execute({ sql: endless }, { signal: AbortSignal.timeout(100) });
    await expect(cancelled).rejects.toMatchObject({ code: "cancelled" });
  });

  test("the default schema is short, names the dialect, and leads to every other table", async () => {
    const text = await schema();
    expect(Buffer.byteLength(text)).toBeLessThan(6500);
    expect(text).toContain(backend === "sqlite" ? "SQLite" : "PostgreSQL");
    for (const { name } of tools.store.catalog.tables) expect(text).toContain(name);
    expect(text).not.toMatch(/span_payloads|alpha/);
  });

  test("area, tables and search choose what is described, and a wrong name gets the right one", async () => {
    expect(described(await schema({ tables: ["Traces", "projects"] }))).toEqual(["traces", "projects"]);
    expect(described(await schema({ area: "datasets" }))).toContain("dataset_examples");
    expect(described(await schema({ area: "datasets" }))).not.toContain("spans");
    expect(described(await schema({ search: "COST_PER_TOKEN" }))).toEqual(["span_cost_details"]);
    expect(await schema({ search: "zebra" })).toContain('No table or column matches "zebra"');
    await expect(schema({ tables: ["span"] })).rejects.toMatchObject({ hint: expect.stringContaining("mean spans") });
    await expect(schema({ area: "nope" })).rejects.toMatchObject({ hint: expect.stringContaining("telemetry") });
  });

  test("detailed shows what the store holds, and full adds every table", async () => {
    const text = await schema({ detail: "detailed" });
    expect(text).toContain('Project "alpha": traces start from 2026-01-01T00:00:00Z to 2026-01-01T00:08:00Z; 10 spans');
    expect(text).toContain('span_kind: "LLM" 5, "TOOL" 5');
    expect(text).toContain('"alpha_quality" 5; score 0 to 1; label "good" 3, "bad" 2');
    expect(Buffer.byteLength(text)).toBeLessThan(8000);
    expect(await schema({ detail: "detailed", search: "role" })).toMatch(
      /'path': "llm.input_messages.0.message.role"$/,
    );
    const full = await schema({ detail: "full" });
    expect(described(full)).toEqual(tools.store.catalog.tables.map((table) => table.name));
    expect(full).toContain('Project "beta"');
  });

  test("an attribute path that the schema shows can be queried as it is written", async () => {
    const sql =
      "SELECT DISTINCT attributes ->> 'llm.input_messages.0.message.role' AS role FROM spans WHERE name = 'chat'";
    expect((await execute({ sql })).rows).toEqual([{ role: "user" }]);
  });

  test("a caller limited to one project learns nothing of another", async () => {
    const text = await schema({ detail: "full" }, onlyBeta);
    expect(text).toMatch(/"beta-model".*"beta_quality".*"beta.flag"/s);
    expect(text).not.toMatch(/alpha|CREATE TABLE datasets/);
    expect((await execute({ sql: "SELECT DISTINCT project FROM spans" }, onlyBeta)).rows).toEqual([
      { project: "beta" },
    ]);
  });

  test("an attached database is described with what it holds and what it lacks", async () => {
    await using attached = await openTestPhoenix(tools.store);
    const text = await toolCaller(attached, sqlTools)("describeSqlSchema", { detail: "detailed" });
    expect(text).toMatch(/Not in this attached database.*cost_usd/);
    expect(text).toContain('model: "alpha-model" 5');
  });

  test("a large project is described from a sample, and says so", async () => {
    await using large = await openTestTools(backend, sqlTools);
    expect(await large.call("describeSqlSchema", { detail: "detailed" })).toContain("holds no projects yet");
    await addSampleSpans(large.store, "big\nDROP", 5100);
    expect(await large.call("describeSqlSchema", { detail: "detailed" })).toMatch(
      /^-- Project "big\\nDROP".*counts are of 5000 recent spans$/m,
    );
  });
});
