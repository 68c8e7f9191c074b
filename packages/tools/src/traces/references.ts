import { ToolError } from "@spangate/core";
import { type RawBuilder, type SqlBool, sql } from "@spangate/store";
import type { ToolContext } from "../context.ts";
import { rowidOf } from "../global-id.ts";
import type { Identifier } from "../records/identify.ts";
import { beyondScope, visible } from "./scope.ts";

type Level = "Span" | "Trace";

/** OpenTelemetry's id as it is stored, from any case, with `0x` or as a UUID. */
export function hexId(id: string): string {
  const bare = id.replace(/^0x|-/gi, "").toLowerCase();
  return /^(?:[0-9a-f]{16}){1,2}$/.test(bare) ? bare : id;
}

/** A row id, or else OpenTelemetry's id. Sixteen digits are too many for a row id, so the two never clash. */
function keyOf(level: Level, id: Identifier): number | string {
  return (String(id).length < 16 || /\D/.test(String(id)) ? rowidOf(level, id) : undefined) ?? hexId(String(id));
}

/** Matches the rows of `alias` that any of these ids names. */
export function namedBy(
  { store }: ToolContext,
  level: Level,
  alias: string,
  ids: readonly Identifier[],
): RawBuilder<SqlBool> {
  const keys = ids.map((id) => keyOf(level, id));
  const rowids = keys.filter((key) => typeof key === "number");
  const byHex = store.backend.isAnyOf(
    sql.ref(`${alias}.${level.toLowerCase()}_id`),
    keys.filter((key) => typeof key === "string"),
  );
  return rowids.length === 0 ? byHex : sql`(${byHex} or ${store.backend.isAnyOf(sql.ref(`${alias}.id`), rowids)})`;
}

export interface FoundTrace {
  readonly id: number;
  readonly trace_id: string;
  readonly project: string;
}

export interface FoundSpan extends FoundTrace {
  readonly span_id: string;
  readonly trace_rowid: number;
}

/** Looks rows up by their own id first, and only then leaves out those that the caller may not see. */
function indexed<Row extends FoundTrace>(
  { caller }: ToolContext,
  rows: readonly Row[],
  hexOf: (row: Row) => string,
): Map<number | string, Row[]> {
  const seen = rows.filter((row) => caller.projects?.includes(row.project) ?? true);
  return new Map<number | string, Row[]>([...Map.groupBy(seen, hexOf), ...Map.groupBy(seen, (row) => row.id)]);
}

function only<Row>(
  level: Level,
  id: Identifier,
  rows: readonly Row[],
  tellApart: (rows: readonly Row[]) => string,
): Row {
  const [row] = rows;
  const noun = level.toLowerCase();
  if (!row)
    throw new ToolError(
      "not_found",
      `No ${noun} has the id "${id}".`,
      `Look with ${level === "Span" ? "getSpans" : "listTraces"}.`,
    );
  if (rows.length > 1)
    throw new ToolError("conflict", `${rows.length} ${noun}s have the id "${id}".`, tellApart(rows.slice(0, 10)));
  return row;
}

export const askForProject = (rows: readonly { project: string }[]): string =>
  `Pass project_identifier: one of ${rows.map((row) => row.project).join(", ")}.`;

/** The one trace that each id names. */
export async function findTraces(context: ToolContext, ids: readonly Identifier[]): Promise<FoundTrace[]> {
  const rows = await context.store.db
    .selectFrom(visible(beyondScope(context), "traces", "t"))
    .select(["id", "trace_id", "project"])
    .where(namedBy(context, "Trace", "t", ids))
    .execute();
  const byKey = indexed(context, rows, (row) => row.trace_id);
  return ids.map((id) => only("Trace", id, byKey.get(keyOf("Trace", id)) ?? [], askForProject));
}

export interface SpanReference {
  readonly span_id: Identifier;
  readonly trace_id?: Identifier;
}

/** The one span that each reference names. */
export async function findSpans(context: ToolContext, references: readonly SpanReference[]): Promise<FoundSpan[]> {
  const rows = await context.store.db
    .selectFrom(visible(beyondScope(context), "spans", "s"))
    .select(["id", "span_id", "trace_id", "trace_rowid", "project"])
    .where(
      namedBy(
        context,
        "Span",
        "s",
        references.map((reference) => reference.span_id),
      ),
    )
    .execute();
  const byKey = indexed(context, rows, (row) => row.span_id);
  const tellApart = (spans: readonly FoundSpan[]): string => {
    const traces = new Set(spans.map((span) => span.trace_id));
    return traces.size > 1 ? `Pass trace_id: one of ${[...traces].join(", ")}.` : askForProject(spans);
  };
  return references.map(({ span_id, trace_id }) => {
    const trace = trace_id === undefined ? undefined : keyOf("Trace", trace_id);
    const named = byKey.get(keyOf("Span", span_id)) ?? [];
    const within = named.filter((span) => trace === undefined || trace === span.trace_id || trace === span.trace_rowid);
    return only("Span", span_id, within, tellApart);
  });
}
