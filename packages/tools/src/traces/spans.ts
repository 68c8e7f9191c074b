import { defineTool } from "@spangate/core";
import { sql } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { type Identifier, identifier } from "../records/identify.ts";
import { storedText } from "../records/storable.ts";
import { allOf, among, type Condition, periodInput, startedIn } from "./conditions.ts";
import { nextCursor, order, pageInput, pageOf } from "./keyset.ts";
import { hexId, namedBy } from "./references.ts";
import { anyProject, beyondScope, inProject, visible } from "./scope.ts";
import { inSession } from "./sessions.ts";
import { sieveOf } from "./sieve.ts";
import { readsPayloads, requireUsage, spanFilter, spanMatches } from "./span-filter.ts";
import { readSpans, span, spanViewInput } from "./span-view.ts";

const sortKeys = {
  start_time: sql`s.start_time`,
  latency_ms: sql`s.latency_ms`,
  cost_usd: sql`coalesce(s.cost_usd, -1)`,
  tokens: sql`coalesce(s.input_tokens, 0) + coalesce(s.output_tokens, 0)`,
};

/** The visible traces that a request is confined to, if it is. */
async function tracesAskedFor(
  context: ToolContext,
  ids: Identifier[] | undefined,
  session: string | undefined,
): Promise<number[] | undefined> {
  if (!ids && session === undefined) return undefined;
  const rows = await context.store.db
    .selectFrom(visible(context, "traces", "t"))
    .select("id")
    .where(allOf([ids && namedBy(context, "Trace", "t", ids), inSession(context, session)]))
    .execute();
  return rows.map((row) => row.id);
}

function childOf(parent: string | null | undefined): Condition {
  if (parent === undefined) return undefined;
  // Phoenix's API spells "no parent" as text.
  return parent === null || parent === "null" ? sql`s.parent_id is null` : sql`s.parent_id = ${hexId(parent)}`;
}

export const getSpans = defineTool({
  name: "getSpans",
  summary: "Find spans by time, kind, status, model, latency, text, attribute or annotation, a page at a time.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    project_identifier: anyProject,
    start_time: periodInput.since,
    end_time: periodInput.until,
    last_n_minutes: periodInput.last_n_minutes,
    trace_ids: z.array(identifier).optional(),
    span_ids: z.array(identifier).optional(),
    session_id: storedText.optional(),
    parent_id: storedText.nullish().describe("Null gives roots"),
    ...spanFilter.shape,
    sort: z.enum(["start_time", "latency_ms", "cost_usd", "tokens"]).default("start_time"),
    order,
    ...spanViewInput,
    ...pageInput(100, 1000),
  }),
  output: z.object({ spans: z.array(span), nextCursor }),
  async run(input, call: ToolContext) {
    const context = await inProject(call, input.project_identifier);
    if (input.sort === "cost_usd" || input.sort === "tokens") requireUsage(context);
    const { search, attributes, ...rest } = input;
    const traces = await tracesAskedFor(context, input.trace_ids, input.session_id);
    const query = context.store.db
      .selectFrom(visible(traces ? beyondScope(context) : context, "spans", "s"))
      .where(
        allOf([
          traces && among(context, "s.trace_rowid", traces),
          input.span_ids && namedBy(context, "Span", "s", input.span_ids),
          childOf(input.parent_id),
          ...startedIn("s.start_time", { ...input, since: input.start_time, until: input.end_time }),
          spanMatches(context, rest),
        ]),
      );
    const sieve = readsPayloads(input)
      ? sieveOf(context, "spans", spanMatches(context, { search, attributes }))
      : undefined;
    const request = { ...input, list: `spans ${input.sort}`, key: sortKeys[input.sort], id: sql`s.id`, sieve };
    // Spans with a cost come first, and an index has them in order. The others matter only once those run out.
    const costly =
      input.sort === "cost_usd" && input.order === "desc"
        ? await pageOf(query.where("s.cost_usd", ">=", 0), { ...request, key: sql`s.cost_usd` })
        : undefined;
    const page = costly?.cursorAfter(input.limit) ? costly : await pageOf(query, request);
    const { spans, count } = await readSpans(context, page.ids, input);
    return { spans: [...spans.values()], nextCursor: page.cursorAfter(count) };
  },
});
