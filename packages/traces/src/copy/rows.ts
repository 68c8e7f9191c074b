import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Backend, type Database, Json, type Kysely, type RawBuilder, sql, time } from "@spangate/store";
import { parseJson } from "../readers/json.ts";
import { records } from "../writer/records.ts";
import type { TablePlan } from "./plan.ts";

/** A row of any table. JSON stays text, so that no number in it is rounded. */
export type Row = Record<string, unknown>;

/** Either database, or a transaction on it. */
export interface Side {
  readonly db: Kysely<Database>;
  readonly backend: Backend;
}

const pageRows = 500;
const pageBytes = 4 * 2 ** 20;

export const tableOf = ({ backend }: Side, name: string): RawBuilder<unknown> => sql.raw(backend.table(name));

export const valuesOf = (row: Row, columns: readonly string[]): unknown[] => columns.map((name) => row[name]);

export const keyOf = (row: Row, columns: readonly string[]): string => JSON.stringify(valuesOf(row, columns));

export function digestOf(values: readonly unknown[]): string {
  const plain = values.map((value) => (value instanceof Uint8Array ? hash("sha256", value) : value));
  return hash("sha256", JSON.stringify(plain), "base64url").slice(0, 22);
}

/** The select list for the rows `t` of a table. */
export function selection({ columns }: Pick<TablePlan, "columns">): RawBuilder<unknown> {
  const cells = Array.from(columns, ([name, { type }]) =>
    type === "json" ? `cast(t."${name}" as text) as "${name}"` : `t."${name}"`,
  );
  return sql.raw(cells.join(", "));
}

/** Splits rows so that each part is about `pageBytes` at most, or is one row. */
export function* bounded<Sized extends { readonly bytes: number }>(rows: readonly Sized[]): Generator<Sized[]> {
  let part: Sized[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (part.length > 0 && bytes + row.bytes > pageBytes) {
      yield part;
      part = [];
      bytes = 0;
    }
    part.push(row);
    bytes += row.bytes;
  }
  if (part.length > 0) yield part;
}

/** A table's rows in the order of its key, in pages of bounded size. */
export async function* pagesOf(
  source: Side,
  plan: Pick<TablePlan, "name" | "columns" | "primaryKey">,
): AsyncGenerator<Row[]> {
  const key = sql.join(plan.primaryKey.map((name) => sql.ref(`t.${name}`)));
  const sizes = Array.from(plan.columns).flatMap(([name, { type }]) => {
    if (type === "json") return `coalesce(octet_length(cast(t."${name}" as text)), 0)`;
    return type === "text" || type === "blob" ? `coalesce(octet_length(t."${name}"), 0)` : [];
  });
  let last: Row | undefined;
  const next = async <Result>(cells: RawBuilder<unknown>, limit: number): Promise<Result[]> => {
    const after = last ? sql`where (${key}) > (${sql.join(valuesOf(last, plan.primaryKey))})` : sql``;
    const query = sql<Result>`select ${cells} from ${tableOf(source, plan.name)} t ${after} order by ${key} limit ${limit}`;
    return (await query.execute(source.db)).rows;
  };
  for (;;) {
    const ahead = await next<{ bytes: number }>(sql.raw(`${["0", ...sizes].join(" + ")} as bytes`), pageRows);
    if (ahead.length === 0) return;
    for (const { length } of bounded(ahead)) {
      const page = await next<Row>(selection(plan), length);
      if (page.length === 0) return;
      last = page.at(-1);
      yield page;
    }
  }
}

/** The stored rows that agree with any of these in the columns `by`, grouped by `keyOf` those columns. */
export async function findRows(
  side: Side,
  plan: Pick<TablePlan, "name" | "columns">,
  by: readonly string[],
  rows: readonly Row[],
): Promise<Map<string, Row[]>> {
  if (rows.length === 0) return new Map();
  const types = Object.fromEntries(by.map((name) => [name, plan.columns.get(name)?.type as "text"]));
  const keys = records<Row>(side.backend, types, [...new Map(rows.map((row) => [keyOf(row, by), row])).values()]);
  const agree = sql.raw(by.map((name) => `t."${name}" = k."${name}"`).join(" and "));
  const query = sql<Row>`select ${selection(plan)} from ${keys} k cross join ${tableOf(side, plan.name)} t where ${agree}`;
  return Map.groupBy((await query.execute(side.db)).rows, (row) => keyOf(row, by));
}

/** The row as Kysely writes it. Throws if a time or JSON in it is malformed. */
export function writable({ columns }: TablePlan, row: Row): Row {
  const cells = Object.entries(row).map(([name, value]) => {
    const type = value === null ? undefined : columns.get(name)?.type;
    if (type === "time") return [name, time(value as string)];
    if (type !== "json") return [name, value];
    JSON.parse(value as string);
    return [name, new Json(value as string)];
  });
  return Object.fromEntries(cells);
}

/** Compares JSON by value, since each database spells it in its own way. */
export function agree(plan: TablePlan, a: Row, b: Row, columns: readonly string[]): boolean {
  const read = (row: Row, name: string): unknown => {
    const value = row[name];
    if (value instanceof Uint8Array) return hash("sha256", value);
    return typeof value === "string" && plan.columns.get(name)?.type === "json" ? parseJson(value) : value;
  };
  return columns.every((name) => isDeepStrictEqual(read(a, name), read(b, name)));
}
