import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { localCaller } from "@spangate/core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Store, sql } from "./index.ts";
import { askPastGuard } from "./testing/agent-sql.ts";
import {
  addSampleSpans,
  ask,
  backends,
  openAt,
  openTestPhoenix,
  openTestStore,
  testLocation,
  writePhoenixLayout,
} from "./testing/index.ts";

const secretTables = ["users", "api_keys", "secrets"];

async function expectClosed(store: Store, table: string) {
  await expect(ask(store, `SELECT * FROM ${table}`)).rejects.toThrow(table);
  await expect(askPastGuard(store, `SELECT count(*) FROM ${store.backend.table(table)}`)).rejects.toThrow(/refused/);
}

describe.each(backends)("an attached Phoenix database on %s", (backend) => {
  let ours: Store;
  let attached: Store;
  beforeAll(async () => {
    ours = await openTestStore(backend);
    await addSampleSpans(ours, "a", 30);
    await addSampleSpans(ours, "b", 6);
    attached = await openTestPhoenix(ours);
  });
  afterAll(() => Promise.all([attached.close(), ours.close()]));

  test.each([
    "SELECT project, trace_id, session_id, latency_ms, model, tool_name, start_time, attributes FROM spans ORDER BY id",
    "SELECT project, percentile(latency_ms, 95) AS p95 FROM spans WHERE span_kind = 'LLM' GROUP BY 1 ORDER BY 1",
    "SELECT time_bucket('10 minutes', start_time) AS t, count(*) AS n FROM spans GROUP BY 1 ORDER BY 1",
    "SELECT project, name, avg(score) AS score FROM span_annotations GROUP BY 1, 2 ORDER BY 1",
    "SELECT project, latency_ms FROM traces ORDER BY id",
    "SELECT count(*) AS n FROM spans WHERE attributes ->> 'llm.model_name' = 'a-model'",
  ])("answers as our own store does: %s", async (statement) => {
    const expected = await ask(ours, statement);
    expect(expected.row_count).toBeGreaterThan(0);
    expect((await ask(attached, statement)).rows).toEqual(expected.rows);
  });

  test("keeps a limited caller within its projects, in every table", async () => {
    const caller = { ...localCaller, projects: ["b"] };
    const count = async (store: Store, table: string) =>
      JSON.parse((await store.query(await store.check({ sql: `SELECT * FROM ${table}`, caller }))).text).row_count;
    for (const { name } of attached.tablesFor(caller))
      expect(await count(attached, name), name).toBe(await count(ours, name));
    const spans = attached.db.selectFrom(attached.relation("spans", caller).as("s"));
    expect(await spans.select("project").distinct().execute()).toEqual([{ project: "b" }]);
  });

  test.each(["cost_usd", "input_tokens", "input"])(
    "refuses %s, which it cannot make right, with the advice to import",
    async (column) => {
      const error = await ask(attached, `SELECT max(${column}) FROM spans`).catch((caught) => caught);
      expect(`${error.message} ${error.hint}`).toContain("spangate import");
    },
  );

  test.each(secretTables)("keeps %s behind both walls", (table) => expectClosed(attached, table));

  test("is never written", async () => {
    expect(attached.attached).toBe(true);
    expect(() => attached.writable()).toThrow("attached read-only");
    await expect(attached.db.deleteFrom("spans").execute()).rejects.toThrow("attached read-only");
  });

  test("leaves Spangate's own state open to SQL, though not in one statement with Phoenix's tables", async () => {
    const count = "SELECT count(*) AS n FROM saved_programs";
    expect((await ask(attached, count)).rows).toEqual([{ n: 0 }]);
    await expect(ask(attached, `${count}, spans`)).rejects.toThrow("one statement cannot read both");
    await expect(ask(attached, "SELECT nope FROM saved_programs")).rejects.toThrow("nope");
  });

  test("of another version says what it lacks", async () => {
    await using place = await testLocation(backend);
    await writePhoenixLayout(ours, place.location);
    const change = async (statement: string) => {
      if (backend === "postgres") return sql.raw(statement.replace("@", `${place.location.schema}.`)).execute(ours.db);
      using phoenix = new DatabaseSync(place.location.db);
      return phoenix.exec(statement.replace("@", ""));
    };
    await change("alter table @span_annotations drop column source");
    {
      await using older = await openAt(place.location);
      await expect(ask(older, "SELECT source FROM span_annotations")).rejects.toThrow(/source/);
      expect((await ask(older, "SELECT * FROM span_annotations")).row_count).toBe(18);
    }
    await change("alter table @spans rename column span_kind to kind");
    await change("drop table @project_sessions");
    await expect(openAt(place.location)).rejects.toThrow(
      /too old or too new.*spans.span_kind, the table project_sessions/,
    );
  });
});

test("what Phoenix writes after the attach is seen", async () => {
  await using ours = await openTestStore("sqlite");
  await addSampleSpans(ours, "a", 4);
  await using attached = await openTestPhoenix(ours);
  const count = async () => (await ask(attached, "SELECT count(*) AS n FROM spans")).rows;
  expect(await count()).toEqual([{ n: 4 }]);

  using phoenix = new DatabaseSync(attached.location.db);
  phoenix.exec("pragma journal_mode = wal; delete from spans where span_kind = 'TOOL'");

  expect(await count()).toEqual([{ n: 2 }]);
  await expect(openAt({ db: attached.location.db, stateDb: attached.location.db })).rejects.toThrow("of its own");
});

const recorded = new URL("../../../../shared/phoenix/phoenix.db", import.meta.url);

test("a database that Phoenix wrote is read whole and left byte for byte as it was", async ({ skip }) => {
  skip(!existsSync(recorded), "../shared/phoenix is absent");
  await using place = await testLocation("sqlite");
  copyFileSync(recorded, place.location.db);
  {
    await using store = await openAt(place.location);
    const totals = "SELECT count(*) AS spans, count(DISTINCT trace_id) AS traces FROM spans";
    expect((await ask(store, totals)).rows).toEqual([{ spans: 220, traces: 35 }]);
    expect((await ask(store, "SELECT latency_ms FROM spans WHERE id = 1")).rows).toEqual([{ latency_ms: 0.316 }]);
    for (const { name, columns } of store.catalog.tables) {
      expect(
        columns.filter((column) => column.unavailable && !column.added),
        name,
      ).toEqual([]);
      await ask(store, `SELECT * FROM ${name}`);
    }
    for (const table of secretTables) await expectClosed(store, table);
  }
  expect(readFileSync(place.location.db).equals(readFileSync(recorded))).toBe(true);
});
