import { localCaller } from "@spangate/core";
import type { CheckedQuery } from "@spangate/sql";
import type { QueryOptions, QueryResult } from "../query/agent-sql.ts";
import type { Store } from "../store.ts";

/** A statement that never ends and takes no memory, on both backends. */
export const endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) AS n FROM r";

/** Runs a statement as agent SQL. */
export async function ask(store: Store, sql: string, options?: QueryOptions): Promise<QueryResult> {
  return JSON.parse((await store.query(await store.check({ sql, caller: localCaller }), options)).text);
}

/** Runs a statement of one column, `x`, as if the guard had let it through, to test what stands behind the guard. */
export async function askPastGuard(store: Store, text: string): Promise<QueryResult> {
  const forged = { text, params: [], columns: [{ name: "x" }], tables: [], notes: [] };
  return JSON.parse((await store.query(forged as unknown as CheckedQuery)).text);
}
