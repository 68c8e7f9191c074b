import { sql } from "kysely";
import { type Backend, indexName, quoteName } from "../backend.ts";

/** SQLite's date functions round to the millisecond, so the fraction is read from the text. */
const micros = (time: string): string =>
  `(unixepoch(substr(${time}, 1, 19)) * 1000000 + cast(substr(substr(${time}, 21) || '000000', 1, 6) as integer))`;

export const sqliteBackend: Backend = {
  dialect: "sqlite",
  // A type that holds "text" keeps SQLite from turning the JSON `1.0` into a number. The driver reads the first word.
  columnTypes: {
    integer: "integer",
    real: "real",
    text: "text",
    boolean: "boolean",
    time: "timestamp_text",
    json: "json_text",
    bytes: "blob",
  },
  idColumn: "integer not null primary key autoincrement",
  now: "strftime('%Y-%m-%d %H:%M:%f000', 'now')",
  // Qualified, so that a common table expression of the same name cannot stand in for the table.
  table: (name) => `main.${quoteName(name)}`,
  millisBetween: (start, end) => `((${micros(end)} - ${micros(start)}) / 1000.0)`,
  jsonText: (column, ...path) => `cast(${column} ->> '$.${path.join(".")}' as text)`,
  indexedBy: (table, ...columns) => `indexed by ${quoteName(indexName(table, columns))}`,
  arrayHas: (array, item) => sql`exists (select 1 from json_each(${array}) where value = ${item})`,
  isAnyOf: (value, list) => sql`${value} in (select value from json_each(${JSON.stringify(list)}))`,
  contains: (text, part) => sql`instr(lower(${text}), lower(${part})) > 0`,
  preferLookups: async () => {},
  // A write transaction holds the whole database already.
  lock: async () => {},
};
