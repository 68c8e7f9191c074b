import type { Attributes, RawAnnotation, RawSpan } from "../span.ts";
import type { Prose } from "./prose.ts";
import type { Random } from "./random.ts";
import type { Failure } from "./scenario.ts";

export type OpenSpan = { -readonly [K in keyof RawSpan]: RawSpan[K] };

/** One trace while it is made. Spans are listed parents first, so any prefix of them is a whole tree. */
export interface Recorder extends Pick<RawSpan, "traceId" | "resource" | "scope"> {
  readonly random: Random;
  readonly prose: Prose;
  readonly sessionId: string;
  readonly question: string;
  /** Whether the trace falls in the later part of the period, when one model is slow. */
  readonly late: boolean;
  readonly spans: OpenSpan[];
  readonly annotations: RawAnnotation[];
  nowNs: bigint;
  /** Makes the next tool call fail for good, so that even a handful of spans hold a high-impact error. */
  doomed: boolean;
}

/** Whole microseconds, which both databases keep exactly. */
export function wait(recorder: Recorder, ms: number): void {
  recorder.nowNs += BigInt(Math.ceil(ms * 1000) * 1000);
}

export function open(recorder: Recorder, parent: OpenSpan | null, name: string, attributes: Attributes): OpenSpan {
  wait(recorder, recorder.random.between(0.1, 3));
  attributes["session.id"] = recorder.sessionId;
  const span: OpenSpan = {
    traceId: recorder.traceId,
    spanId: recorder.random.hex(8),
    parentId: parent?.spanId ?? null,
    name,
    otelKind: "INTERNAL",
    startNs: recorder.nowNs,
    endNs: recorder.nowNs,
    statusCode: "UNSET",
    statusMessage: "",
    attributes,
    events: [],
    links: [],
    resource: recorder.resource,
    scope: recorder.scope,
  };
  recorder.spans.push(span);
  return span;
}

/** Ends the span after `ms` more, with its output or its failure. */
export function close(recorder: Recorder, span: OpenSpan, ms: number, outcome?: string | Failure): void {
  wait(recorder, ms);
  span.endNs = recorder.nowNs;
  if (typeof outcome === "string") {
    span.statusCode = "OK";
    span.attributes["output.value"] = outcome;
  } else if (outcome) {
    span.statusCode = "ERROR";
    span.statusMessage = `${outcome.type}: ${outcome.message}`;
    const attributes = {
      "exception.type": outcome.type,
      "exception.message": outcome.message,
      "exception.stacktrace": `Traceback (most recent call last):\n  File "agent.py", in ${span.name}\n${span.statusMessage}`,
    };
    span.events = [{ name: "exception", timeNs: span.endNs, attributes }];
  }
}

export function annotate(
  recorder: Recorder,
  span: OpenSpan,
  note: Pick<RawAnnotation, "name" | "label" | "score" | "explanation">,
): void {
  const { traceId, spanId } = span;
  recorder.annotations.push({
    ...note,
    traceId,
    spanId,
    identifier: "synthetic",
    annotatorKind: "CODE",
    metadata: { synthetic: true },
  });
}
