import type { Caller } from "@spangate/core";
import type { Store } from "@spangate/store";
import type { RawAnnotation } from "../span.ts";
import type { TrailLabel } from "./records/trail-labels.ts";

/** Puts labels on the stored spans of their trace. Those whose span is not stored are left out. */
export async function placeLabels(
  store: Store,
  caller: Caller,
  traceId: string,
  labels: readonly TrailLabel[],
): Promise<RawAnnotation[]> {
  const spans = await store.db
    .selectFrom(store.relation("spans", caller).as("s"))
    .select(["s.span_id", "s.parent_id"])
    .where("s.trace_rowid", "in", store.db.selectFrom("traces").select("id").where("trace_id", "=", traceId))
    .orderBy("s.start_time")
    .orderBy("s.span_id")
    .execute();
  const stored = new Set(spans.map((span) => span.span_id));
  const root = spans.find((span) => span.parent_id === null) ?? spans.find((span) => !stored.has(span.parent_id ?? ""));
  return labels.flatMap((label) => {
    const spanId = label.spanId ?? root?.span_id;
    return spanId !== undefined && stored.has(spanId) ? [{ ...label, traceId, spanId }] : [];
  });
}
