import { type Caller, seesProject, ToolError } from "@spangate/core";
import { type Database, type Insertable, insertMany, json, sql, time } from "@spangate/store";
import type { Nested } from "../normalise/nest.ts";
import { storableText, storableValue } from "../normalise/storable.ts";
import type { RawAnnotation } from "../span.ts";
import { records } from "./records.ts";
import type { Writing } from "./writing.ts";

/** These are indexed, and PostgreSQL bounds the size of an index entry. */
export const annotationChars = { name: 200, label: 400, identifier: 500 } as const;

export interface AnnotateResult {
  readonly written: number;
  /** Annotations whose span or trace is not stored, or is not the caller's to see. */
  readonly missing: number;
}

/** `project` picks between traces of one id, which callers limited to different projects can have made. */
export type Annotation = RawAnnotation & { readonly project?: string };

interface Target {
  readonly at: number;
  readonly trace: number;
  readonly span: number | null;
  readonly project: string;
}

const values = ["label", "score", "explanation", "metadata", "annotator_kind"];

async function targetsOf({ db, backend }: Writing, annotations: readonly Annotation[]): Promise<Map<number, Target[]>> {
  const keys = annotations.map(({ traceId, spanId }, at) => ({ at, trace_id: traceId, span_id: spanId }));
  const table = (name: string): unknown => sql.raw(backend.table(name));
  const { rows } = await sql<Target>`select k.at, t.id as trace, s.id as span, p.name as project
    from ${records(backend, { at: "integer", trace_id: "text", span_id: "text" }, keys)} k
    cross join ${table("traces")} t cross join ${table("projects")} p
    left join ${table("spans")} s on s.span_id = k.span_id and s.trace_rowid = t.id
    where t.trace_id = k.trace_id and p.id = t.project_rowid and (k.span_id is null or s.id is not null)
    order by t.id`.execute(db);
  return Map.groupBy(rows, (row) => row.at);
}

type Columns = Omit<Insertable<Database["span_annotations"]>, "span_rowid">;

function columnsOf(annotation: Annotation, project: string): Columns {
  for (const [key, most] of Object.entries(annotationChars)) {
    if ((annotation[key as keyof typeof annotationChars]?.length ?? 0) > most)
      throw new ToolError(
        "invalid_input",
        `An annotation's ${key} is longer than ${most} characters.`,
        "Put long text in its explanation.",
      );
  }
  const { name, identifier, label, score, explanation, metadata, annotatorKind } = annotation;
  return {
    project,
    name: storableText(name),
    identifier: storableText(identifier),
    label: label && storableText(label),
    score: Number.isFinite(score) ? score : null,
    explanation: explanation && storableText(explanation),
    metadata: json(storableValue(metadata) as Nested),
    annotator_kind: annotatorKind,
  };
}

/** Writing the same values again changes nothing, not even `updated_at`. */
async function upsert({ db }: Writing, level: "span" | "trace", rows: Iterable<Columns>): Promise<void> {
  const table = `${level}_annotations` as "span_annotations";
  const differs = values.map((name) => `${table}.${name} is distinct from excluded.${name}`).join(" or ");
  await insertMany(db, table, [...rows] as Insertable<Database[typeof table]>[], (insert) =>
    insert.onConflict((conflict) =>
      conflict
        .columns([`${level}_rowid` as "span_rowid", "name", "identifier"])
        .doUpdateSet({
          ...Object.fromEntries(values.map((name) => [name, sql.ref(`excluded.${name}`)])),
          updated_at: time(),
        })
        .where(sql.raw<boolean>(differs)),
    ),
  );
}

/** Of two annotations with one target, name and identifier, the later wins. */
export async function saveAnnotations(
  writing: Writing,
  annotations: readonly Annotation[],
  caller: Caller,
): Promise<AnnotateResult> {
  const targets = await targetsOf(writing, annotations);
  const rows = { span: new Map<string, Columns>(), trace: new Map<string, Columns>() };
  let missing = 0;
  for (const [at, annotation] of annotations.entries()) {
    const target = targets
      .get(at)
      ?.find(({ project }) => seesProject(caller, project) && project === (annotation.project ?? project));
    if (!target) {
      missing++;
      continue;
    }
    const level = target.span === null ? "trace" : "span";
    const row = { [`${level}_rowid`]: target[level], ...columnsOf(annotation, target.project) };
    rows[level].set(`${target[level]}\0${row.name}\0${row.identifier}`, row);
  }
  await upsert(writing, "span", rows.span.values());
  await upsert(writing, "trace", rows.trace.values());
  return { written: annotations.length - missing, missing };
}
