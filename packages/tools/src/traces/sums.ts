import { sql } from "@spangate/store";
import type { AliasedRawBuilder } from "kysely";
import { z } from "zod";

const amount = z.number().nullable();

/** Sums over some spans. One that no span gives a value for is null. */
export const sums = z.object({
  span_count: z.int(),
  error_count: z.int(),
  input_tokens: amount,
  output_tokens: amount,
  cost_usd: amount,
});
export type Sums = z.output<typeof sums>;

export const noSums: Sums = { span_count: 0, error_count: 0, input_tokens: null, output_tokens: null, cost_usd: null };

type Selections = { [Name in keyof Sums]: AliasedRawBuilder<Sums[Name], Name> }[keyof Sums][];

/** The select list that gives `Sums` over the spans `s`. The casts type columns that an attached database gives as null. */
export const sumSelections: Selections = [
  sql<number>`count(s.id)`.as("span_count"),
  sql<number>`count(case when s.status_code = 'ERROR' then 1 end)`.as("error_count"),
  sql<number | null>`sum(cast(s.input_tokens as bigint))`.as("input_tokens"),
  sql<number | null>`sum(cast(s.output_tokens as bigint))`.as("output_tokens"),
  sql<number | null>`sum(cast(s.cost_usd as double precision))`.as("cost_usd"),
];
