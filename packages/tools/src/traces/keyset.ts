import { type RawBuilder, type SelectQueryBuilder, type SqlBool, sql, time } from "@spangate/store";
import { z } from "zod";
import { badCursor } from "../records/paging.ts";

export function pageInput(
  limit: number,
  most: number,
): { limit: z.ZodDefault<z.ZodInt>; cursor: z.ZodOptional<z.ZodNullable<z.ZodString>> } {
  return {
    limit: z.int().min(1).max(most).default(limit),
    cursor: z.string().nullish().describe("The previous page's nextCursor"),
  };
}

export const order = z.enum(["desc", "asc"]).default("desc");
export const nextCursor = z.string().nullable().describe("Null on the last page");

export interface PageRequest {
  /** Names the list and its sort, so that a cursor of another is refused. */
  readonly list: string;
  /** A number or a time, never null. The row id breaks ties. */
  readonly key: RawBuilder<unknown>;
  readonly id: RawBuilder<unknown>;
  readonly order: "asc" | "desc";
  readonly limit: number;
  readonly cursor?: string | null;
}

export interface Page {
  readonly ids: number[];
  /** The cursor of a page that ends after this many of the rows, or null when nothing follows them. */
  cursorAfter(count: number): string | null;
}

const position = z.tuple([z.string(), z.union([z.number(), z.iso.datetime()]), z.int()]);

function after({ list, key, id, order }: PageRequest, cursor: string): RawBuilder<SqlBool> {
  let parsed: z.output<typeof position> | undefined;
  try {
    parsed = position.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {}
  if (parsed?.[0] !== `${list} ${order}`)
    throw badCursor("the previous page's nextCursor, with the same sort and order");
  const value = typeof parsed[1] === "string" ? time(parsed[1]) : parsed[1];
  const past = sql.raw(order === "asc" ? ">" : "<");
  return sql`${key} ${past}= ${value} and (${key} ${past} ${value} or ${id} ${past} ${parsed[2]})`;
}

/**
 * The row ids of one page. A cursor is a position and not an offset, so rows that come or go meanwhile never make
 * another repeat or be skipped. Choosing ids first means that only the page's own large values are ever read.
 */
export async function pageOf<Tables, Table extends keyof Tables>(
  query: SelectQueryBuilder<Tables, Table, object>,
  request: PageRequest,
): Promise<Page> {
  const { list, key, id, order, limit, cursor } = request;
  const rows = (await (cursor ? query.where(after(request, cursor)) : query)
    .select([id.as("id"), key.as("key")])
    .orderBy(key, order)
    .orderBy(id, order)
    .limit(limit + 1)
    .execute()) as unknown as { id: number; key: unknown }[];
  return {
    ids: rows.slice(0, limit).map((row) => row.id),
    cursorAfter(count) {
      const last = rows[count - 1];
      if (!last || count >= rows.length) return null;
      return Buffer.from(JSON.stringify([`${list} ${order}`, last.key, last.id])).toString("base64url");
    },
  };
}

/** Puts rows in the order of their ids. One that was deleted since is left out. */
export function inOrder<Row extends { id: number }>(ids: readonly number[], rows: readonly Row[]): Row[] {
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}
