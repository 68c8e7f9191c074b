import type { Dialect } from "@spangate/sql";
import type { Expression, Kysely, QueryExecutorProvider, RawBuilder, SqlBool, Transaction } from "kysely";
import type { Spelling } from "./table.ts";
import type { Database } from "./tables/index.ts";

export type StorageType = "integer" | "real" | "text" | "boolean" | "time" | "json" | "bytes";

/** Everything that is written differently on the two databases. */
export interface Backend extends Omit<Spelling, "attached"> {
  readonly dialect: Dialect;
  readonly columnTypes: Readonly<Record<StorageType, string>>;
  readonly idColumn: string;
  /** SQL for the present moment, as a time column stores it. */
  readonly now: string;
  /** Matches rows whose JSON array holds this string. */
  arrayHas(array: Expression<unknown>, item: string): RawBuilder<SqlBool>;
  /** Matches a value that is in the list, with one parameter however long the list is. */
  isAnyOf(value: Expression<unknown>, list: readonly string[] | readonly number[]): RawBuilder<SqlBool>;
  /** Matches text that holds `part` as it is written, ignoring the case of ASCII letters. */
  contains(text: Expression<unknown>, part: string): RawBuilder<SqlBool>;
  /** Holds the rest of a transaction to index lookups, on a database that cannot be told so by `indexedBy`. */
  preferLookups(transaction: QueryExecutorProvider): Promise<void>;
  /** Makes transactions that lock the same name take turns, in every process, until they end. */
  lock(transaction: QueryExecutorProvider, name: string): Promise<void>;
}

/** One open database, whether it is ours or Phoenix's. */
export interface Connection {
  readonly backend: Backend;
  readonly db: Kysely<Database>;
  /** The columns of each table that exists. */
  listColumns(db?: Kysely<Database>): Promise<Map<string, string[]>>;
  /** Readies an empty database for its first migration. */
  prepareMigration(): Promise<void>;
  withoutDiskWait<Result>(write: (transaction: Transaction<Database>) => Promise<Result>): Promise<Result>;
  refreshStatistics(tables: readonly string[]): Promise<void>;
  loadExtension?(path: string): void;
  close(): Promise<void>;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function groupColumns(rows: readonly { table: string; column: string }[]): Map<string, string[]> {
  const groups = Map.groupBy(rows, (row) => row.table);
  return new Map([...groups].map(([table, columns]) => [table, columns.map((row) => row.column)]));
}

export const indexName = (table: string, columns: readonly string[]): string =>
  `${table}_by_${columns.join("_").replace(/\W+/g, "_")}`.slice(0, 63);
