import { type Log, localCaller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { createSpanWriter, type RawSpan } from "@spangate/traces";
import type { Score } from "../scoring/score.ts";

/** The project that holds the spans of Spangate's own model calls. */
export const MODEL_CALLS_PROJECT = "spangate-models";

/** Writing either again changes nothing. A failure is logged, since an answer that was paid for must not be lost to it. */
export interface CallSpans {
  add(span: RawSpan): Promise<void>;
  addScore(span: Pick<RawSpan, "traceId" | "spanId">, score: Score): Promise<void>;
}

export function openCallSpans(store: Store, log: Log): CallSpans {
  const writer = createSpanWriter(store, { into: "state" });
  const caller = localCaller;
  const logged = (traceId: string, write: Promise<unknown>): Promise<void> =>
    write.then(
      () => {},
      (error) => log.error({ err: error, traceId }, "a model call's span or score was not stored"),
    );
  return {
    add: (span) => logged(span.traceId, writer.write([span], { project: MODEL_CALLS_PROJECT, caller })),
    async addScore({ traceId, spanId }, { value, scoredBy, annotatorKind, explanation = null }) {
      if (value === undefined) return;
      const annotation = { traceId, spanId, name: "quality_score", identifier: "", label: null, score: value };
      const metadata = { scored_by: scoredBy };
      await logged(traceId, writer.annotate([{ ...annotation, annotatorKind, explanation, metadata }], { caller }));
    },
  };
}
