import type { Caller, Limits } from "@spangate/core";
import type { CatalogTable, ColumnType } from "./catalog.ts";

export type SqlParam = string | number | boolean | null;

export interface GuardRequest {
  readonly sql: string;
  readonly params: readonly SqlParam[];
  readonly caller: Caller;
  readonly limits: Pick<Limits, "statementBytes" | "statementDepth">;
}

export interface ResultColumn {
  /** Unique within the result: a repeated name has a suffix. */
  readonly name: string;
  /** Set where the guard can tell, so that SQLite's text can be shown as a time, JSON or a boolean. */
  readonly type?: ColumnType;
}

declare const checked: unique symbol;

/** A statement that the guard rebuilt. Only this package can make one, and the store runs nothing else for an agent. */
export interface CheckedQuery {
  readonly [checked]: true;
  readonly text: string;
  /** In the order that `text` binds them. */
  readonly params: readonly SqlParam[];
  /** In the order of the select list. */
  readonly columns: readonly ResultColumn[];
  readonly tables: readonly CatalogTable[];
  readonly notes: readonly string[];
}

export interface Guard {
  /** Throws a `ToolError` that names the cause and the fix. */
  check(request: GuardRequest): CheckedQuery;
}
