import type { Caller } from "@spangate/core";
import { type CatalogTable, type Dialect, scopeOf } from "@spangate/sql";
import { type RawBuilder, sql } from "kysely";
import { quoteName } from "./backend.ts";

/**
 * A table as a subquery, which both planners flatten, so a column that is not used is never computed.
 * It has no fence, unlike the guard's, since the conditions around it are ours and should reach the indexes.
 */
export function toRelation<Row>(dialect: Dialect, table: CatalogTable, caller: Caller): RawBuilder<Row> {
  const columns = table.columns.map(({ name, expression, unavailable }) => {
    const value = unavailable ? "null" : (expression ?? `t.${quoteName(name)}`);
    return `${value} as ${quoteName(name)}`;
  });
  const scope = scopeOf(dialect, table, caller).join(" and ");
  return sql.raw<Row>(`(select ${columns.join(", ")} from ${table.source} t${scope && ` where ${scope}`})`);
}
