import { sql } from "@spangate/store";
import { z } from "zod";
import {
  annotation,
  annotationsBy,
  readSpanAnnotations,
  readTraceAnnotations,
  spanAnnotation,
} from "../annotations/read.ts";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { among } from "./conditions.ts";
import { inOrder, type Page } from "./keyset.ts";
import { beyondScope, visible } from "./scope.ts";
import { readSpans } from "./span-view.ts";
import { noSums, sumSelections, sums } from "./sums.ts";

export const traceSummary = z.object({
  id: z.string(),
  trace_id: z.string(),
  project: z.string(),
  session_id: z.string().nullable(),
  name: z.string().optional().describe("Of the root span, or else the earliest"),
  start_time: z.string(),
  end_time: z.string(),
  latency_ms: z.number(),
  ...sums.shape,
  annotations: z.array(annotation).optional(),
});

export const listedTrace = traceSummary.extend({
  input: z.string().nullish(),
  output: z.string().nullish(),
  span_annotations: z.array(spanAnnotation).optional(),
});

type Summary = z.output<typeof traceSummary>;

interface Summarised {
  readonly id: number;
  readonly root: number | null;
  readonly summary: Summary;
}

/** Summarises traces that the caller has been found to see, in the order of their row ids. */
export async function summarise(
  scoped: ToolContext,
  ids: readonly number[],
  withAnnotations: boolean,
): Promise<Summarised[]> {
  const context = beyondScope(scoped);
  const { db, backend } = context.store;
  const root = sql.raw<number | null>(`(select r.id from ${backend.table("spans")} r where r.trace_rowid = t.id
    order by r.parent_id is not null, r.start_time, r.span_id limit 1)`);
  const traces = await db
    .selectFrom(visible(context, "traces", "t"))
    .leftJoin("project_sessions as e", "e.id", "t.project_session_rowid")
    .select([
      "t.id",
      "t.trace_id",
      "t.project",
      "e.session_id",
      "t.start_time",
      "t.end_time",
      "t.latency_ms",
      root.as("root"),
    ])
    .where(among(context, "t.id", ids))
    .execute();
  const totals = await db
    .selectFrom(visible(context, "spans", "s"))
    .select(["s.trace_rowid", ...sumSelections])
    .where(among(context, "s.trace_rowid", ids))
    .groupBy("s.trace_rowid")
    .execute();
  const roots = await db
    .selectFrom("spans")
    .select(["id", "name"])
    .where(
      among(
        context,
        "id",
        traces.flatMap((trace) => trace.root ?? []),
      ),
    )
    .execute();
  const sumsOf = new Map(totals.map(({ trace_rowid, ...rest }) => [trace_rowid, rest]));
  const names = new Map<number | null, string>(roots.map(({ id, name }) => [id, name]));
  const annotationsOf = withAnnotations ? annotationsBy("trace", await readTraceAnnotations(context, ids)) : undefined;
  return inOrder(ids, traces).map(({ id, root, ...trace }) => ({
    id,
    root,
    summary: {
      id: globalId("Trace", id),
      name: names.get(root),
      ...trace,
      ...(sumsOf.get(id) ?? noSums),
      annotations: annotationsOf?.(id),
    },
  }));
}

interface ListView {
  readonly include_annotations: boolean;
  readonly include_payloads: boolean;
}

/** A page of traces as lists show them. It ends early where the roots' payloads would pass the limit on results. */
export async function showTraces(
  context: ToolContext,
  page: Page,
  view: ListView,
): Promise<{ traces: z.output<typeof listedTrace>[]; nextCursor: string | null }> {
  const all = await summarise(context, page.ids, view.include_annotations);
  const roots = view.include_payloads ? all.map(({ root }) => root ?? -1) : [];
  const { spans, count } = await readSpans(context, roots, {
    ...view,
    include_annotations: false,
    fields: ["input", "output"],
  });
  const firstLeftOut = count < roots.length ? all[count] : undefined;
  const annotationsOf = view.include_annotations
    ? annotationsBy("trace", await readSpanAnnotations(context, "s.trace_rowid", page.ids))
    : undefined;
  return {
    traces: (firstLeftOut ? all.slice(0, count) : all).map(({ id, root, summary }) => {
      const { input, output } = spans.get(root ?? -1) ?? {};
      return { ...summary, input, output, span_annotations: annotationsOf?.(id) };
    }),
    nextCursor: page.cursorAfter(firstLeftOut ? page.ids.indexOf(firstLeftOut.id) : page.ids.length),
  };
}
