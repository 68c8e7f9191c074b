import { ToolError } from "@spangate/core";
import { type RawBuilder, sql } from "@spangate/store";
import { spanKinds } from "@spangate/traces";
import { z } from "zod";
import { annotatedWith, annotationFilter } from "../annotations/read.ts";
import type { ToolContext } from "../context.ts";
import { storedText } from "../records/storable.ts";
import { allOf, among, type Condition, compared, texts } from "./conditions.ts";

const anyCase = <Schema extends z.ZodType>(schema: Schema): z.ZodPipe<z.ZodTransform, Schema> =>
  z.preprocess((value) => (typeof value === "string" ? value.toUpperCase() : value), schema) as never;

export const statusCode = z.enum(["OK", "ERROR", "UNSET"]);

/** What can be asked of one span by itself. */
export const spanFilter = z.strictObject({
  names: texts,
  span_kinds: z.array(anyCase(z.enum(spanKinds))).optional(),
  status_codes: z.array(anyCase(statusCode)).optional(),
  models: texts,
  providers: texts,
  tool_names: texts,
  min_latency_ms: z.number().optional(),
  max_latency_ms: z.number().optional(),
  min_cost_usd: z.number().optional(),
  min_tokens: z.int().optional().describe("Input plus output"),
  search: storedText.optional().describe("Text in the name, status message, input or output"),
  attributes: z
    .record(storedText.max(1000), z.union([storedText, z.number(), z.boolean()]))
    .optional()
    .describe('Exact values by dotted key, as {"user.id": "u1"}'),
  annotation: annotationFilter.optional().describe("Has an annotation like this"),
});

/** A key may be a path, with list indexes in it, or have stayed whole because it collided with another. */
function attributeIs({ store }: ToolContext, key: string, value: string | number | boolean): RawBuilder<boolean> {
  const at = (path: readonly string[], indexes: boolean): RawBuilder<boolean> => {
    if (store.dialect === "postgres") return sql`s.attributes #> ${path}::text[] = ${JSON.stringify(value)}::jsonb`;
    const steps = path.map((step) => (indexes && /^\d+$/.test(step) ? `[${step}]` : `.${JSON.stringify(step)}`));
    return sql`s.attributes ->> ${`$${steps.join("")}`} = ${value}`;
  };
  const path = key.split(".");
  const places = [at(path, true), ...(/(?:^|\.)\d+(?:\.|$)/.test(key) ? [at(path, false)] : []), at([key], false)];
  return sql`(${sql.join(places, sql` or `)})`;
}

/** Usage is null throughout an attached database, so choosing spans by it would give a wrong answer in silence. */
export function requireUsage({ store }: ToolContext): void {
  if (!store.attached) return;
  throw new ToolError(
    "invalid_input",
    "An attached Phoenix database cannot filter or sort spans by tokens or cost.",
    "Query its span_costs table with executeSql, or copy it with `spangate import`.",
  );
}

export const readsPayloads = (filter: z.output<typeof spanFilter> | undefined): boolean =>
  filter?.search !== undefined || filter?.attributes !== undefined;

/** Matches the spans `s` that pass. */
export function spanMatches(context: ToolContext, filter: z.output<typeof spanFilter>): Condition {
  const { search, min_tokens, status_codes } = filter;
  if (min_tokens !== undefined || filter.min_cost_usd !== undefined) requireUsage(context);
  const holding = (column: string): unknown => context.store.backend.contains(sql.ref(`s.${column}`), search ?? "");
  return allOf([
    among(context, "s.name", filter.names),
    among(context, "s.span_kind", filter.span_kinds),
    // A literal, since a planner cannot choose the index of failed spans for a parameter.
    status_codes &&
      sql`s.status_code in (${status_codes.length > 0 ? sql.join(status_codes.map((code) => sql.lit(code))) : sql`null`})`,
    among(context, "s.model", filter.models),
    among(context, "s.provider", filter.providers),
    among(context, "s.tool_name", filter.tool_names),
    compared("s.latency_ms", ">=", filter.min_latency_ms),
    compared("s.latency_ms", "<=", filter.max_latency_ms),
    compared("s.cost_usd", ">=", filter.min_cost_usd),
    min_tokens === undefined
      ? undefined
      : sql`coalesce(s.input_tokens, 0) + coalesce(s.output_tokens, 0) >= ${min_tokens}`,
    annotatedWith(context, "span", filter.annotation),
    ...Object.entries(filter.attributes ?? {}).map(([key, value]) => attributeIs(context, key, value)),
    search === undefined
      ? undefined
      : sql`(${sql.join(["name", "status_message", "input", "output"].map(holding), sql` or `)})`,
  ]);
}
