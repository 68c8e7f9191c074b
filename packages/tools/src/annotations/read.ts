import { type Expression, type SqlBool, sql } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { storedText } from "../records/storable.ts";
import { allOf, among, type Condition, compared } from "../traces/conditions.ts";
import { beyondScope, visible } from "../traces/scope.ts";

export const annotatorKind = z.enum(["LLM", "CODE", "HUMAN"]);

export const annotation = z.object({
  id: z.string(),
  name: z.string(),
  label: z.string().nullable(),
  score: z.number().nullable(),
  explanation: z.string().nullable(),
  annotator_kind: annotatorKind,
  identifier: z.string(),
  metadata: z.record(z.string(), z.unknown()),
  created_at: z.string(),
  updated_at: z.string(),
});
export const spanAnnotation = annotation.extend({ span_id: z.string(), trace_id: z.string() });

export type Annotation = z.output<typeof annotation>;
export type SpanAnnotation = z.output<typeof spanAnnotation>;

export const annotationFilter = z.strictObject({
  name: storedText.optional(),
  label: storedText.optional(),
  min_score: z.number().optional(),
  max_score: z.number().optional(),
  annotator_kind: annotatorKind.optional(),
});
type AnnotationFilter = z.output<typeof annotationFilter>;

/** Matches the annotations `a` that pass. */
export function annotationMatches(filter: AnnotationFilter): Expression<SqlBool> {
  return allOf([
    compared("a.name", "=", filter.name),
    compared("a.label", "=", filter.label),
    compared("a.score", ">=", filter.min_score),
    compared("a.score", "<=", filter.max_score),
    compared("a.annotator_kind", "=", filter.annotator_kind),
  ]);
}

/** Matches the spans `s` or traces `t` that have an annotation which passes. */
export function annotatedWith(
  { store }: ToolContext,
  level: "span" | "trace",
  filter: AnnotationFilter | undefined,
): Condition {
  const from = sql.raw(
    `${level[0]}.id in (select a.${level}_rowid from ${store.backend.table(`${level}_annotations`)} a`,
  );
  return filter && sql`${from} where ${annotationMatches(filter)})`;
}

const columns = [
  "a.id",
  "a.name",
  "a.label",
  "a.score",
  "a.explanation",
  "a.annotator_kind",
  "a.identifier",
  "a.metadata",
  "a.created_at",
  "a.updated_at",
] as const;

export interface Attached<Shown> {
  readonly id: number;
  readonly span?: number;
  readonly trace: number;
  readonly shown: Shown;
}

/** The annotations whose `column` is among row ids that the caller has been found to see. */
export async function readSpanAnnotations(
  context: ToolContext,
  column: "a.id" | "s.id" | "s.trace_rowid",
  rowids: readonly number[],
): Promise<Attached<SpanAnnotation>[]> {
  const rows = await context.store.db
    .selectFrom("span_annotations as a")
    .innerJoin(visible(beyondScope(context), "spans", "s"), (join) => join.onRef("s.id", "=", "a.span_rowid"))
    .select([...columns, "s.span_id", "s.trace_id", "a.span_rowid", "s.trace_rowid"])
    .where(among(context, column, rowids))
    .execute();
  return rows
    .sort((a, b) => a.id - b.id)
    .map(({ span_rowid, trace_rowid, ...row }) => ({
      id: row.id,
      span: span_rowid,
      trace: trace_rowid,
      shown: { ...row, id: globalId("SpanAnnotation", row.id) },
    }));
}

export async function readTraceAnnotations(
  context: ToolContext,
  traces: readonly number[],
): Promise<Attached<Annotation>[]> {
  const rows = await context.store.db
    .selectFrom("trace_annotations as a")
    .select([...columns, "a.trace_rowid"])
    .where(among(context, "a.trace_rowid", traces))
    .execute();
  return rows
    .sort((a, b) => a.id - b.id)
    .map(({ trace_rowid, ...row }) => ({
      id: row.id,
      trace: trace_rowid,
      shown: { ...row, id: globalId("TraceAnnotation", row.id) },
    }));
}

/** Gives the annotations of a span or trace by its row id. */
export function annotationsBy<Shown>(
  level: "span" | "trace",
  all: readonly Attached<Shown>[],
): (rowid: number) => Shown[] {
  const groups = Map.groupBy(all, (attached) => attached[level]);
  return (rowid) => groups.get(rowid)?.map(({ shown }) => shown) ?? [];
}
