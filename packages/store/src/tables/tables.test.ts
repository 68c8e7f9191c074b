import { localCaller } from "@spangate/core";
import { describe, expect, test } from "vitest";
import { sql } from "../index.ts";
import type { Table } from "../table.ts";
import { backends, openTestStore } from "../testing/index.ts";
import { type Relations, tables } from "./index.ts";

const declared = Object.entries<Table>(tables);

describe.each(backends)("the declared tables on %s", (backend) => {
  test("are the ones that the migrations make, with the same columns, types and nulls", async () => {
    await using store = await openTestStore(backend);
    const { rows } = await (backend === "sqlite"
      ? sql<{ line: string }>`
          select m.name || '.' || c.name || ' ' || lower(c.type) || iif(c."notnull", '', '?') as line
          from pragma_table_list m, pragma_table_xinfo(m.name) c where m.type = 'table' and m.name not like 'sqlite%'`
      : sql<{ line: string }>`
          select table_name || '.' || column_name || ' ' || replace(data_type, 'timestamp with time zone', 'timestamptz')
            || case is_nullable when 'YES' then '?' else '' end as line
          from information_schema.columns where table_schema = ${store.location.schema} and is_generated = 'NEVER'`
    ).execute(store.db);

    const expected = declared.flatMap(([table, { columns }]) =>
      Object.entries(columns)
        .filter(([, { facts }]) => !facts.computed)
        .map(([name, { facts }]) => {
          const type = store.backend.columnTypes[facts.type === "blob" ? "bytes" : facts.type];
          return `${table}.${name} ${type.replace(/ collate.*/, "")}${facts.nullable ? "?" : ""}`;
        }),
    );
    const made = rows.map((row) => row.line).filter((line) => !line.startsWith("spangate_migrations."));
    expect(made.sort()).toEqual(expected.sort());
  });

  test("can each be read with their computed columns and their project scope", async () => {
    await using store = await openTestStore(backend);
    for (const [name, table] of declared) {
      const caller = table.inProjects ? { ...localCaller, projects: ["a"] } : localCaller;
      const relation = store.relation(name as keyof Relations, caller);
      expect((await sql`select * from ${relation} r`.execute(store.db)).rows, name).toEqual([]);
    }
  });
});

test("each index that the guard is told of exists", async () => {
  await using store = await openTestStore("sqlite");
  const { rows } = await sql<{ line: string }>`
    select m.name || ':' || (select group_concat(c.name) from pragma_index_info(i.name) c) || ',' as line
    from pragma_table_list m, pragma_index_list(m.name) i where not i.partial`.execute(store.db);
  const promised = store.catalog.tables.flatMap(({ name, columns }) =>
    columns.flatMap((column) => (column.indexedAfter ?? []).map((before) => `${name}:${[...before, column.name]},`)),
  );
  expect(promised.filter((index) => !rows.some(({ line }) => line.startsWith(index)))).toEqual([]);
});
