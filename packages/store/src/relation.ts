import { type Caller, seesEveryOwner, ToolError } from "@spangate/core";
import type { CatalogTable } from "@spangate/sql";
import { type RawBuilder, sql } from "kysely";
import { quoteName } from "./backend.ts";

const namesMark = "\0";

function scope(table: CatalogTable, caller: Caller): RawBuilder<unknown>[] {
  const conditions: RawBuilder<unknown>[] = [];
  if (table.ownerColumn && !seesEveryOwner(caller)) conditions.push(sql`t.${sql.id(table.ownerColumn)} = ${caller.id}`);
  if (caller.projects === null) return conditions;
  if (table.inProjects) {
    const names = caller.projects.length > 0 ? sql`(${sql.join(caller.projects)})` : sql`(null)`;
    const pieces = table.inProjects(namesMark).split(namesMark);
    conditions.push(sql`(${sql.join(pieces.map(sql.raw), names)})`);
  } else if (!table.ownerColumn) {
    throw new ToolError("forbidden", `${table.name} is not tied to a project, and you are limited to some projects.`);
  }
  return conditions;
}

/** A table as a subquery. Both planners flatten it, so a column that is not used is never computed. */
export function toRelation<Row>(table: CatalogTable, caller: Caller): RawBuilder<Row> {
  const columns = table.columns.map(({ name, expression, unavailable }) => {
    const value = unavailable ? "null" : (expression ?? `t.${quoteName(name)}`);
    return `${value} as ${quoteName(name)}`;
  });
  const conditions = scope(table, caller);
  const where = conditions.length > 0 ? sql` where ${sql.join(conditions, sql` and `)}` : sql``;
  return sql<Row>`(${sql.raw(`select ${columns.join(", ")} from ${table.source} t`)}${where})`;
}
