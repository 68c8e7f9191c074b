import { defineTool, ToolError } from "@spangate/core";
import { sql } from "@spangate/store";
import { type Attributes, annotationChars, createSpanWriter } from "@spangate/traces";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { identifier } from "../records/identify.ts";
import { storedObject, storedText } from "../records/storable.ts";
import { allOf, among, texts } from "../traces/conditions.ts";
import { nextCursor, pageInput, pageOf } from "../traces/keyset.ts";
import { type FoundTrace, findSpans, findTraces } from "../traces/references.ts";
import { anyProject, beyondScope, inProject, visible } from "../traces/scope.ts";
import { annotationFilter, annotationMatches, annotatorKind, readSpanAnnotations, spanAnnotation } from "./read.ts";

const traceOfSpan = identifier.optional().describe("Needed only when a span id is in several traces");

const getSpanAnnotations = defineTool({
  name: "getSpanAnnotations",
  summary: "List the labels and scores on some spans, or on all of a project's, oldest first.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    span_ids: z.array(identifier).optional(),
    trace_id: identifier.optional().describe("Only this trace's spans"),
    project_identifier: anyProject,
    include_annotation_names: texts,
    exclude_annotation_names: texts,
    ...annotationFilter.omit({ name: true }).shape,
    ...pageInput(100, 1000),
  }),
  output: z.object({ annotations: z.array(spanAnnotation), nextCursor }),
  async run({ span_ids, trace_id, project_identifier, limit, cursor, ...filter }, call: ToolContext) {
    const context = await inProject(call, project_identifier);
    const spans =
      span_ids &&
      (await findSpans(
        context,
        span_ids.map((span_id) => ({ span_id, trace_id })),
      ));
    const [trace] = trace_id === undefined || spans ? [] : await findTraces(context, [trace_id]);
    const excluded = among(context, "a.name", filter.exclude_annotation_names);
    const { db } = context.store;
    const query = db
      .selectFrom(visible(spans || trace ? beyondScope(context) : context, "span_annotations", "a"))
      .where(
        allOf([
          spans &&
            among(
              context,
              "a.span_rowid",
              spans.map(({ id }) => id),
            ),
          trace && sql`a.span_rowid in ${db.selectFrom("spans").select("id").where("trace_rowid", "=", trace.id)}`,
          among(context, "a.name", filter.include_annotation_names),
          excluded && sql`not (${excluded})`,
          annotationMatches(filter),
        ]),
      );
    const id = sql.ref("a.id");
    const page = await pageOf(query, { list: "annotations", key: id, id, order: "asc", limit, cursor });
    const found = await readSpanAnnotations(context, "a.id", page.ids);
    return { annotations: found.map(({ shown }) => shown), nextCursor: page.cursorAfter(limit) };
  },
});

const verdict = z.strictObject({
  name: storedText.min(1).max(annotationChars.name),
  label: storedText.max(annotationChars.label).nullish(),
  score: z.number().nullish(),
  explanation: storedText.nullish(),
  metadata: storedObject.optional(),
  identifier: storedText.max(annotationChars.identifier).default("").describe("Lets one target have several of a name"),
  annotator_kind: annotatorKind.default("LLM"),
});
type Verdict = z.output<typeof verdict>;

const saysSomething = ({ label, score, explanation }: Verdict): boolean =>
  (label ?? score ?? explanation ?? null) !== null;
const EMPTY = "It needs a label, a score or an explanation";

const outcome = z.object({ written: z.int() });

async function write(
  { store, caller }: ToolContext,
  verdicts: readonly Verdict[],
  targets: readonly (FoundTrace & { span_id?: string })[],
): Promise<z.output<typeof outcome>> {
  const annotations = targets.map((target, at) => {
    const {
      name,
      identifier,
      label = null,
      score = null,
      explanation = null,
      metadata = {},
      annotator_kind,
    } = verdicts[at] as Verdict;
    const where = { project: target.project, traceId: target.trace_id, spanId: target.span_id ?? null };
    return {
      ...where,
      name,
      identifier,
      label,
      score,
      explanation,
      metadata: metadata as Attributes,
      annotatorKind: annotator_kind,
    };
  });
  const { written, missing } = await createSpanWriter(store).annotate(annotations, { caller });
  if (missing > 0)
    throw new ToolError(
      "not_found",
      `${missing} of the targets have just been deleted or moved. The other ${written} are annotated.`,
    );
  return { written };
}

const annotateSpans = defineTool({
  name: "annotateSpans",
  summary: "Put labels or scores on spans. One with the same span, name and identifier is replaced.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject({
    annotations: z.array(
      z.strictObject({ span_id: identifier, trace_id: traceOfSpan, ...verdict.shape }).refine(saysSomething, EMPTY),
    ),
    project_identifier: anyProject,
  }),
  output: outcome,
  async run({ annotations, project_identifier }, call: ToolContext) {
    return write(call, annotations, await findSpans(await inProject(call, project_identifier), annotations));
  },
});

const annotateTraces = defineTool({
  name: "annotateTraces",
  summary: "Put labels or scores on whole traces. One with the same trace, name and identifier is replaced.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject({
    annotations: z.array(z.strictObject({ trace_id: identifier, ...verdict.shape }).refine(saysSomething, EMPTY)),
    project_identifier: anyProject,
  }),
  output: outcome,
  async run({ annotations, project_identifier }, call: ToolContext) {
    const ids = annotations.map((annotation) => annotation.trace_id);
    return write(call, annotations, await findTraces(await inProject(call, project_identifier), ids));
  },
});

export const annotationTools = [getSpanAnnotations, annotateSpans, annotateTraces];
