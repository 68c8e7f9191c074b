import { constants } from "node:sqlite";
import type { Reach } from "../query/engine.ts";

/**
 * Why SQLite may not take this step of a statement, if so. It goes by base tables and columns, since a
 * common table expression can take the name of any view.
 */
export function refusalOf(
  reach: Reach,
  action: number,
  first: string | null,
  second: string | null,
): string | undefined {
  if (action === constants.SQLITE_SELECT || action === constants.SQLITE_RECURSIVE) return undefined;
  if (action === constants.SQLITE_FUNCTION)
    return reach.functions.includes(String(second).toLowerCase()) ? undefined : `${second}() is not allowed`;
  if (action !== constants.SQLITE_READ) return "only SELECT is allowed";
  const table = String(first).toLowerCase();
  // SQLite also asks about a common table expression whose columns go unused. The guard names those.
  if (reach.tableFunctions.includes(table) || (!second && /^_cte(_\d+)?$/.test(table))) return undefined;
  const columns = Object.hasOwn(reach.tables, table) ? reach.tables[table] : undefined;
  if (!columns) return `${first} may not be read`;
  return !second || columns.includes(second) ? undefined : `${first}.${second} may not be read`;
}
