import { type Caller, seesEveryOwner, ToolError } from "@spangate/core";
import type { CatalogColumn, CatalogTable, Dialect, SqlCatalog } from "./catalog.ts";
import { quoteName, quoteText } from "./print.ts";

/** Neither planner moves a condition across these, or merges the subquery that ends in one. */
const fences = { sqlite: "LIMIT -1 OFFSET 0", postgres: "OFFSET 0" };

const isOpen = (table: CatalogTable, caller: Caller): boolean =>
  caller.projects === null || table.inProjects !== undefined || table.ownerColumn !== undefined;

export function visibleTables(catalog: SqlCatalog, caller: Caller): CatalogTable[] {
  return catalog.tables.filter((table) => isOpen(table, caller));
}

export function requireOpen(table: CatalogTable, caller: Caller): void {
  if (isOpen(table, caller)) return;
  throw new ToolError(
    "forbidden",
    `${table.name} is not tied to a project, so it is closed to a caller who is limited to some projects.`,
    "describeSqlSchema() lists the tables that you can read.",
  );
}

/** The conditions that keep a caller to their own rows `t`. Empty for a caller who sees them all. */
export function scopeOf(dialect: Dialect, table: CatalogTable, caller: Caller): string[] {
  requireOpen(table, caller);
  const conditions: string[] = [];
  if (caller.projects !== null && table.inProjects) {
    const names = caller.projects.map((name) => quoteText(dialect, name));
    conditions.push(`(${table.inProjects(`(${names.join(", ") || "NULL"})`)})`);
  }
  if (table.ownerColumn !== undefined && !seesEveryOwner(caller)) {
    conditions.push(`t.${quoteName(table.ownerColumn)} = ${quoteText(dialect, caller.id)}`);
  }
  return conditions;
}

const columnSql = (column: CatalogColumn): string =>
  column.expression === undefined ? `t.${quoteName(column.name)}` : `(${column.expression})`;

const physicalColumn = /(?<![\w.'"])t\.(?:"(\w+)"|(\w+))/g;

/**
 * A table's rows with these columns, ready for `FROM … AS alias`. The conditions are fenced, since an error that the
 * statement raised on a row outside them could show that row's values.
 */
export function rowsSql(
  dialect: Dialect,
  table: CatalogTable,
  columns: readonly CatalogColumn[],
  conditions: readonly string[],
): string {
  if (conditions.length === 0 && columns.every((column) => column.expression === undefined)) return table.source;
  const list = columns.map((column) => `${columnSql(column)} AS ${quoteName(column.name)}`).join(", ") || "1";
  if (conditions.length === 0) return `(SELECT ${list} FROM ${table.source} AS t)`;
  // Only stored columns cross the fence, so an expression is still computed just for the rows that need it.
  const stored = new Set(Array.from(list.matchAll(physicalColumn), (match) => `t."${match[1] ?? match[2]}"`));
  const kept = `SELECT ${[...stored].join(", ") || "1"} FROM ${table.source} AS t WHERE ${conditions.join(" AND ")}`;
  return `(SELECT ${list} FROM (${kept} ${fences[dialect]}) AS t)`;
}
