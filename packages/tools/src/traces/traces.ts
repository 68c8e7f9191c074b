import { defineTool, ToolError } from "@spangate/core";
import { sql } from "@spangate/store";
import { z } from "zod";
import { annotatedWith, annotationFilter } from "../annotations/read.ts";
import type { ToolContext } from "../context.ts";
import { identifier } from "../records/identify.ts";
import { storedText } from "../records/storable.ts";
import { allOf, type Condition, compared, periodInput, startedIn } from "./conditions.ts";
import { nextCursor, order, pageInput, pageOf } from "./keyset.ts";
import { type FoundTrace, findTraces } from "./references.ts";
import { anyProject, beyondScope, inProject, visible } from "./scope.ts";
import { inSession } from "./sessions.ts";
import { sieveOf } from "./sieve.ts";
import { readsPayloads, spanFilter, spanMatches } from "./span-filter.ts";
import { includeAnnotations, readSpans, span, spanViewInput } from "./span-view.ts";
import { listedTrace, showTraces, summarise, traceSummary } from "./trace-view.ts";
import { MOST_LEVELS, toTrees } from "./tree.ts";

function hasSpan(context: ToolContext, filter: z.output<typeof spanFilter> | undefined): Condition {
  const spans = visible(beyondScope(context), "spans", "s");
  return filter && sql`exists (select 1 from ${spans} where s.trace_rowid = t.id and ${spanMatches(context, filter)})`;
}

function failed(context: ToolContext, wanted: boolean | undefined): Condition {
  return wanted === undefined
    ? undefined
    : sql`${sql.raw(wanted ? "" : "not")} ${hasSpan(context, { status_codes: ["ERROR"] })}`;
}

export const listTraces = defineTool({
  name: "listTraces",
  summary: "List traces with their latency, errors, tokens and cost, newest first, a page at a time.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    project_identifier: anyProject,
    ...periodInput,
    session_id: storedText.optional(),
    has_error: z.boolean().optional(),
    min_latency_ms: z.number().optional(),
    max_latency_ms: z.number().optional(),
    annotation: annotationFilter.optional().describe("The trace itself has an annotation like this"),
    has_span: spanFilter.optional().describe("One of its spans passes all of these"),
    sort: z.enum(["start_time", "latency_ms"]).default("start_time"),
    order,
    include_annotations: includeAnnotations,
    include_payloads: z.boolean().default(false).describe("Adds the root's input and output"),
    ...pageInput(10, 1000),
  }),
  output: z.object({ traces: z.array(listedTrace), nextCursor }),
  async run(input, call: ToolContext) {
    const context = await inProject(call, input.project_identifier);
    const spanTest = hasSpan(context, input.has_span);
    const isCostly = readsPayloads(input.has_span);
    const query = context.store.db
      .selectFrom(visible(context, "traces", "t"))
      .where(
        allOf([
          ...startedIn("t.start_time", input),
          inSession(context, input.session_id),
          compared("t.latency_ms", ">=", input.min_latency_ms),
          compared("t.latency_ms", "<=", input.max_latency_ms),
          annotatedWith(context, "trace", input.annotation),
          failed(context, input.has_error),
          isCostly ? undefined : spanTest,
        ]),
      );
    const page = await pageOf(query, {
      ...input,
      list: `traces ${input.sort}`,
      key: sql.ref(`t.${input.sort}`),
      id: sql`t.id`,
      sieve: isCostly ? sieveOf(context, "traces", spanTest) : undefined,
    });
    return showTraces(context, page, input);
  },
});

const spanTree = span.extend({
  get children(): z.ZodArray<typeof spanTree> {
    return z.array(spanTree);
  },
});

function tooLarge(limit: "statementRows" | "statementResultBytes", { limits }: ToolContext): ToolError {
  return new ToolError(
    "limit",
    `The trace is larger than limits.${limit} (${limits[limit]}).`,
    "Pass include_payloads: false or fields, or page through it with getSpans({trace_ids}).",
  );
}

export const getTrace = defineTool({
  name: "getTrace",
  summary: "Get one trace with its totals and its spans as a tree, each span's children in order of start.",
  effect: "read",
  projectScoped: true,
  positional: ["trace_id"],
  input: z.strictObject({ trace_id: identifier, project_identifier: anyProject, ...spanViewInput }),
  output: traceSummary.extend({
    spans: z.array(spanTree).describe(`Roots, spans whose parent is absent, and those past ${MOST_LEVELS} levels`),
  }),
  async run(input, call: ToolContext) {
    const context = await inProject(call, input.project_identifier);
    const [{ id }] = (await findTraces(context, [input.trace_id])) as [FoundTrace];
    const links = await context.store.db
      .selectFrom("spans")
      .select(["id", "span_id", "parent_id"])
      .where("trace_rowid", "=", id)
      .orderBy("start_time")
      .orderBy("span_id")
      .limit(context.limits.statementRows + 1)
      .execute();
    if (links.length > context.limits.statementRows) throw tooLarge("statementRows", context);
    const { spans, count } = await readSpans(
      context,
      links.map((link) => link.id),
      input,
    );
    if (count < links.length) throw tooLarge("statementResultBytes", context);
    const [trace] = await summarise(context, [id], input.include_annotations);
    if (!trace) throw new ToolError("not_found", "The trace has just been deleted.");
    return { ...trace.summary, spans: toTrees(links, spans) };
  },
});
