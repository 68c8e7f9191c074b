export type { CatalogColumn, CatalogTable, Dialect, SqlParam } from "@spangate/sql";
export type {
  Expression,
  ExpressionBuilder,
  Insertable,
  Kysely,
  RawBuilder,
  Selectable,
  SelectQueryBuilder,
  SqlBool,
  Transaction,
  Updateable,
} from "kysely";
export { sql } from "kysely";
export type { Backend } from "./backend.ts";
export { claimRowids } from "./claim-rowids.ts";
export { insertMany } from "./insert-many.ts";
export type { IsoTime } from "./iso-time.ts";
export { isPostgresUrl } from "./open-database.ts";
export * from "./open-source.ts";
export type { QueryOptions, QueryResult } from "./query/agent-sql.ts";
export { backupStore } from "./sqlite/backup.ts";
export * from "./store.ts";
export * from "./structure.ts";
export type { Table } from "./table.ts";
export * from "./tables/index.ts";
export { Json, json, type Time, time } from "./values.ts";
