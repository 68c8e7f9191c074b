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
export { insertMany } from "./insert-many.ts";
export * from "./store.ts";
export * from "./tables/index.ts";
export { type IsoTime, Json, json, type Time, time } from "./values.ts";
