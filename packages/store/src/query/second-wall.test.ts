import { localCaller } from "@spangate/core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Store, sql } from "../index.ts";
import type { Table } from "../table.ts";
import { tables } from "../tables/index.ts";
import { askPastGuard } from "../testing/agent-sql.ts";
import { addSampleSpans, backends, openTestStore } from "../testing/index.ts";

const hidden = Object.entries<Table>(tables)
  .filter(([name, table]) => table.hidden && name !== "span_payloads")
  .map(([name]) => name);

/** `@name` stands for the qualified table. */
const refused = {
  both: [
    "DELETE FROM @spans",
    "DELETE FROM @spans RETURNING id",
    "UPDATE @projects SET name = 'x' RETURNING id",
    "INSERT INTO @projects (name) VALUES ('x')",
    "WITH x AS (SELECT 1) DELETE FROM @spans",
    "DROP TABLE @spans",
    "CREATE TABLE @made AS SELECT 1 AS x",
    "CREATE TEMP TABLE made (x integer)",
    "SELECT 1; DELETE FROM @spans",
    "SELECT 1; SELECT 2",
    "COMMIT",
    "VACUUM",
    "ANALYZE",
    "SELECT value FROM @vault",
    "SELECT count(*) FROM @vault",
    "SELECT (SELECT value FROM @vault) FROM @spans",
    "WITH spans AS (SELECT value FROM @vault) SELECT value FROM spans",
    "WITH _cte AS (SELECT value FROM @vault) SELECT count(*) FROM _cte",
    "SELECT value FROM @vault_view",
    "SELECT name FROM @spangate_migrations",
    ...hidden.map((name) => `SELECT count(*) FROM @${name}`),
  ],
  sqlite: [
    "PRAGMA query_only = off",
    "PRAGMA table_info(vault)",
    "ATTACH ':memory:' AS other",
    "SELECT name FROM sqlite_master",
    "SELECT count(*) FROM SQLITE_SCHEMA",
    "SELECT name FROM pragma_table_info('vault')",
    "SELECT count(*) FROM pragma_table_list",
    "SELECT name FROM dbstat",
    "SELECT load_extension('nothing')",
    "SELECT sqlite_version()",
  ],
  postgres: [
    "WITH x AS (DELETE FROM @spans RETURNING id) SELECT id FROM x",
    "SELECT id FROM @spans FOR UPDATE",
    "SELECT 1 AS x INTO @made",
    "SET transaction_read_only = off",
    "SELECT rolname FROM pg_authid",
    "SELECT name FROM pg_settings",
    "SELECT table_name FROM information_schema.tables",
    "SELECT pg_read_file('PG_VERSION')",
    "SELECT * FROM pg_ls_dir('.')",
    "SELECT x FROM ROWS FROM (pg_ls_dir('.'), generate_series(1, 2)) AS f(x, y)",
    "SELECT current_setting('data_directory')",
    "SELECT set_config('statement_timeout', '0', true)",
    "SELECT 1 FROM @spans WHERE pg_sleep(1) IS NULL",
    "SELECT 1 FROM @spans ORDER BY pg_advisory_lock(id)::text",
    "SELECT 1 LIMIT length(pg_read_file('PG_VERSION'))",
    "VALUES ('a'), (pg_read_file('PG_VERSION'))",
    "SELECT lo_create(0)",
    "SELECT query_to_xml('SELECT 1', true, true, '')",
  ],
};

describe.each(backends)("without the guard, %s", (backend) => {
  let store: Store;
  const qualify = (text: string) => text.replace(/@(\w+)/g, (_, name) => store.backend.table(name));
  beforeAll(async () => {
    store = await openTestStore(backend);
    await addSampleSpans(store, "a", 4);
    await sql.raw(qualify("create table @vault as select 'secret' as value")).execute(store.db);
    await sql.raw(qualify("create view @vault_view as select value from @vault")).execute(store.db);
  });
  afterAll(() => store.close());

  test.each([...refused.both, ...refused[backend]])("refuses %s", async (text) => {
    const refusal = /^The database refused|syntax error|multiple commands/;
    await expect(askPastGuard(store, qualify(text))).rejects.toThrow(refusal);
    expect((await askPastGuard(store, qualify("SELECT count(*) FROM @spans"))).rows).toEqual([{ x: 4 }]);
  });

  test("takes a function's name inside text for text", async () => {
    const { rows } = await askPastGuard(store, qualify("SELECT name || ' it''s pg_sleep(1)' FROM @projects"));
    expect(rows).toEqual([{ x: "a it's pg_sleep(1)" }]);
  });

  test.each([null, ["a"]])("lets a caller with the projects %j read every table of its catalog", async (projects) => {
    const caller = { ...localCaller, role: "member" as const, projects };
    for (const { name } of store.tablesFor(caller)) {
      const { text } = await store.query(await store.check({ sql: `SELECT * FROM ${name}`, caller }));
      expect(JSON.parse(text).row_count_is_partial, name).toBe(false);
    }
  });
});
