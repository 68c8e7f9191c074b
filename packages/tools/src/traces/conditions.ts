import { type Expression, type RawBuilder, type SqlBool, sql, time } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { storedText } from "../records/storable.ts";

/** Undefined stands for a filter that was not asked for. */
export type Condition = Expression<SqlBool> | undefined;

export function allOf(conditions: readonly Condition[]): RawBuilder<SqlBool> {
  const given = conditions.filter((condition) => condition !== undefined);
  return given.length === 0 ? sql`true` : sql`(${sql.join(given, sql` and `)})`;
}

export function compared(column: string, operator: "=" | ">=" | "<=" | "<", value: unknown): Condition {
  return value === undefined ? undefined : sql`${sql.ref(column)} ${sql.raw(operator)} ${value}`;
}

/** An empty list matches nothing. A list of one is an equality, which lets an index give the order too. */
export function among(
  { store }: ToolContext,
  column: string,
  list: readonly string[] | readonly number[],
): Expression<SqlBool>;
export function among(context: ToolContext, column: string, list: readonly string[] | undefined): Condition;
export function among(
  { store }: ToolContext,
  column: string,
  list: readonly string[] | readonly number[] | undefined,
): Condition {
  if (list?.length === 1) return compared(column, "=", list[0]);
  return list && store.backend.isAnyOf(sql.ref(column), list);
}

export const texts = z.array(storedText).optional();
export const timeBound = (meaning: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(`ISO 8601; ${meaning}`);

export const periodInput = {
  since: timeBound("started at or after"),
  until: timeBound("started before"),
  last_n_minutes: z.number().min(1).max(1e9).optional(),
};

export function startedIn(
  column: string,
  { since, until, last_n_minutes }: z.output<z.ZodObject<typeof periodInput>>,
): Condition[] {
  return [
    compared(column, ">=", since === undefined ? undefined : time(since)),
    compared(column, "<", until === undefined ? undefined : time(until)),
    compared(column, ">=", last_n_minutes && time(new Date(Date.now() - last_n_minutes * 60_000))),
  ];
}
