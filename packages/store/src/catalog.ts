import type { CatalogColumn, CatalogTable } from "@spangate/sql";
import type { Backend } from "./backend.ts";
import { fromConventions, onlyOpenInference } from "./phoenix-attributes.ts";
import type { ColumnFacts, Spelling, Table } from "./table.ts";
import { tables } from "./tables/index.ts";

/** The columns of each table in an attached Phoenix database. */
export type PhoenixColumns = ReadonlyMap<string, readonly string[]>;

export const importAdvice = "Copy the database with `spangate import` and query the copy.";

function describeColumn(name: string, facts: ColumnFacts, sql: Spelling, inPhoenix?: readonly string[]): CatalogColumn {
  const { type, note, added, heavy, dottedKeys, computed } = facts;
  const column = { name, type, note, added, heavy, dottedKeys, neverNull: !facts.nullable };
  if (!inPhoenix) return { ...column, indexedAfter: facts.indexedAfter, expression: computed?.(sql) };
  if (!added && inPhoenix.includes(name)) {
    // Phoenix leaves these to SQLite's default, which has no fraction and so sorts before the same instant with one.
    const isShort = sql.dialect === "sqlite" && type === "time" && name.endsWith("_at");
    return isShort ? { ...column, expression: `substr(t.${name} || '.000000', 1, 26)` } : column;
  }
  const expression = facts.inPhoenix ?? (heavy ? undefined : computed);
  if (expression) return { ...column, expression: expression(sql) };
  const unavailable = added
    ? `Phoenix does not store what ${name} needs, so an attached database cannot give it. ${importAdvice}`
    : `The attached Phoenix database has no column ${name}; its version is older or newer than 20.3.`;
  return { ...column, unavailable };
}

function describeAttachedSpans(column: CatalogColumn, sql: Spelling, forAgents: boolean): CatalogColumn {
  const { name } = column;
  const expression = fromConventions[name];
  if (expression) return { ...column, expression: expression(sql), unavailable: undefined };
  if (!forAgents || !onlyOpenInference.includes(name)) return column;
  const unavailable = `Phoenix stores ${name} only for OpenInference spans, as attributes ->> '${name}.value'. ${importAdvice}`;
  return { ...column, expression: undefined, unavailable };
}

/** One table as this database gives it. `everything` keeps the columns that agent SQL may not see. */
export function describeTable(
  name: string,
  table: Table,
  backend: Backend,
  phoenix: PhoenixColumns | undefined,
  everything = false,
): CatalogTable {
  const sql = { ...backend, attached: phoenix !== undefined };
  const { area, note, inProjects, ownerColumn } = table;
  return {
    name,
    area,
    note,
    ownerColumn,
    parent: phoenix ? undefined : table.parent,
    source: backend.table(name),
    inProjects: inProjects && ((names) => inProjects(names, sql)),
    columns: Object.entries(table.columns)
      .filter(([, { facts }]) => everything || !facts.hidden)
      .map(([column, { facts }]) => describeColumn(column, facts, sql, phoenix && (phoenix.get(name) ?? [])))
      .map((column) => (phoenix && name === "spans" ? describeAttachedSpans(column, sql, !everything) : column)),
  };
}

/** The physical columns that statements on this catalog can reach, through its expressions and scopes too. */
export function readableColumns(catalog: readonly CatalogTable[], backend: Backend): Record<string, string[]> {
  const text = catalog
    .flatMap((table) => [table.source, table.inProjects?.("(null)"), ...table.columns.map((item) => item.expression)])
    .join(" ");
  const mentioned = new Set(text.match(/(?<=\w\."?)\w+/g));
  return Object.fromEntries(
    Object.entries<Table>(tables)
      .filter(([name]) => text.includes(backend.table(name)))
      .map(([name, { columns, ownerColumn }]) => [
        name,
        Object.keys(columns).filter(
          (column) => !columns[column]?.facts.hidden || column === ownerColumn || mentioned.has(column),
        ),
      ]),
  );
}

/** The functions that the catalog's own expressions call. */
export function catalogFunctions(catalog: readonly CatalogTable[]): string[] {
  const text = catalog.flatMap((table) => table.columns.map((column) => column.expression)).join(" ");
  return [...new Set(text.toLowerCase().match(/\w+(?=\()|->>?/g))];
}

/** The tables that agent SQL may read, of those that `holds` says are in this database. */
export function describeTables(
  backend: Backend,
  phoenix: PhoenixColumns | undefined,
  holds: (table: Table, name: string) => boolean,
): CatalogTable[] {
  return Object.entries<Table>(tables)
    .filter(([name, table]) => !table.hidden && holds(table, name))
    .map(([name, table]) => describeTable(name, table, backend, phoenix));
}
