import { type RawBuilder, type SelectQueryBuilder, type SqlBool, sql, time } from "@spangate/store";
import { z } from "zod";
import { badCursor } from "../records/paging.ts";
import type { Sieve } from "./sieve.ts";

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
  /** A condition that is too costly to be part of the query. */
  readonly sieve?: Sieve;
}

export interface Page {
  readonly ids: number[];
  /** The cursor of a page that ends after this many of the rows, or null when nothing follows them. */
  cursorAfter(count: number): string | null;
}

interface Position {
  readonly id: number;
  readonly key: string | number;
}

/** Candidates are listed in batches that grow, since listing them may take a sort of the whole table. */
const candidates = { first: 400, growth: 4, most: 25_000 };

const cursorParts = z.tuple([z.string(), z.union([z.number(), z.iso.datetime()]), z.int()]);

function positionOf({ list, order }: PageRequest, cursor: string): Position {
  let parsed: z.output<typeof cursorParts> | undefined;
  try {
    parsed = cursorParts.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {}
  if (parsed?.[0] !== `${list} ${order}`)
    throw badCursor("the previous page's nextCursor, with the same sort and order");
  return { key: parsed[1], id: parsed[2] };
}

function after({ key, id, order }: PageRequest, position: Position): RawBuilder<SqlBool> {
  const value = typeof position.key === "string" ? time(position.key) : position.key;
  const past = sql.raw(order === "asc" ? ">" : "<");
  return sql`${key} ${past}= ${value} and (${key} ${past} ${value} or ${id} ${past} ${position.id})`;
}

/**
 * The row ids of one page. A cursor is a position and not an offset, so rows that come or go meanwhile never make
 * another repeat or be skipped. Choosing ids first means that only the page's own large values are ever read.
 */
export async function pageOf<Tables, Table extends keyof Tables>(
  query: SelectQueryBuilder<Tables, Table, object>,
  request: PageRequest,
): Promise<Page> {
  const { list, key, id, order, limit, cursor, sieve } = request;
  const listed = async (from: Position | undefined, count: number): Promise<Position[]> =>
    (await (from ? query.where(after(request, from)) : query)
      .select([id.as("id"), key.as("key")])
      .orderBy(key, order)
      .orderBy(id, order)
      .limit(count)
      .execute()) as unknown as Position[];

  async function sifted(sift: Sieve, start: Position | undefined): Promise<Position[]> {
    const found: Position[] = [];
    let from = start;
    for (let size = candidates.first; ; size = Math.min(size * candidates.growth, candidates.most)) {
      const batch = await listed(from, size);
      for await (const row of sift(batch)) if (found.push(row) > limit) return found;
      if (batch.length < size) return found;
      from = batch.at(-1);
    }
  }

  const start = cursor ? positionOf(request, cursor) : undefined;
  const rows = await (sieve ? sifted(sieve, start) : listed(start, limit + 1));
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
