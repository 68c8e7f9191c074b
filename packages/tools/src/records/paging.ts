import { ToolError } from "@spangate/core";
import { type SelectQueryBuilder, sql } from "@spangate/store";
import { z } from "zod";
import { rowidOf } from "../global-id.ts";
import { type Identifier, identifier } from "./identify.ts";

export interface Paging {
  readonly limit?: number;
  readonly cursor?: Identifier | null;
}

/** An array cannot say that more follows, so a list is cut only where the caller asked. */
export function pagingInput(most: number): {
  limit: z.ZodOptional<z.ZodInt>;
  cursor: z.ZodOptional<z.ZodNullable<typeof identifier>>;
} {
  return {
    limit: z.int().min(1).max(most).optional().describe("Default: all"),
    cursor: identifier.nullish().describe("The id of the previous page's last item"),
  };
}

/** One page of a query on one table, newest first. `types` are those that its items' ids can have. */
export function newestFirst<Tables, Table extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  { limit, cursor }: Paging,
  ...types: string[]
): Promise<Row[]> {
  let page = query.orderBy(sql.ref("id"), "desc");
  if (cursor != null) {
    const rowid = types.map((type) => rowidOf(type, cursor)).find((found) => found !== undefined);
    if (rowid === undefined) throw badCursor("the id of the previous page's last item");
    page = page.where(sql.ref("id"), "<", rowid);
  }
  return (limit === undefined ? page : page.limit(limit)).execute() as Promise<Row[]>;
}

export const badCursor = (expected: string): ToolError =>
  new ToolError("invalid_input", "cursor is not from this list.", `Pass ${expected}.`);

/** Paging for a result that is an object, and so can say where the next page starts. */
export const cursorInput = {
  limit: z.int().min(1).optional().describe("Default: all"),
  cursor: z.string().nullish().describe("The previous page's nextCursor"),
};

export const nextCursorOutput = z.string().optional().describe("Present when limit left some out");

type Position = readonly [number, number];

export function readCursor(cursor: string | null | undefined): Position | readonly [] {
  if (cursor == null) return [];
  const match = /^(\d{1,9})-(\d{1,9})$/.exec(cursor);
  if (!match) throw badCursor("the previous page's nextCursor");
  return [Number(match[1]), Number(match[2])];
}

/** `found` was read with one row more than the limit, which shows whether there is a next page. */
export function cutPage<Row>(
  found: Row[],
  limit: number | undefined,
  positionOf: (last: Row) => Position,
): { page: Row[]; nextCursor?: string } {
  if (limit === undefined || found.length <= limit) return { page: found };
  return { page: found.slice(0, limit), nextCursor: positionOf(found[limit - 1] as Row).join("-") };
}
