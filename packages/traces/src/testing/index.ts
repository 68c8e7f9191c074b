import type { Attributes, RawSpan } from "../span.ts";

export const traceIdOf = (number: number): string => number.toString(16).padStart(32, "0");
export const spanIdOf = (number: number): string => number.toString(16).padStart(16, "0");

export interface SpanSketch extends Partial<RawSpan> {
  readonly trace?: number;
  readonly parent?: number;
  readonly project?: string;
  readonly kind?: string;
  /** Input and output tokens, of gpt-4o unless the attributes name another model. */
  readonly tokens?: readonly [number, number];
  /** Seconds after 2026-01-15 09:00 UTC. The default is the span's number. */
  readonly at?: number;
  readonly seconds?: number;
}

const EPOCH_MS = Date.UTC(2026, 0, 15, 9);
const nanos = (seconds: number): bigint => BigInt(Math.round(EPOCH_MS + seconds * 1000)) * 1_000_000n;

/** A synthetic OpenInference span, with numbers for ids. */
export function testSpan(id: number, sketch: SpanSketch = {}): RawSpan {
  const {
    trace = 1,
    parent,
    project = "app",
    tokens,
    kind = tokens && "LLM",
    at = id,
    seconds = 1,
    attributes,
    ...rest
  } = sketch;
  const usage: Attributes = tokens
    ? { "llm.model_name": "gpt-4o", "llm.token_count.prompt": tokens[0], "llm.token_count.completion": tokens[1] }
    : {};
  return {
    traceId: traceIdOf(trace),
    spanId: spanIdOf(id),
    parentId: parent === undefined ? null : spanIdOf(parent),
    name: `span ${id}`,
    otelKind: "INTERNAL",
    startNs: nanos(at),
    endNs: nanos(at + seconds),
    statusCode: "OK",
    statusMessage: "",
    attributes: { ...(kind ? { "openinference.span.kind": kind } : {}), ...usage, ...attributes },
    events: [],
    links: [],
    resource: { "service.name": project },
    scope: { name: "test", version: "1", attributes: {} },
    ...rest,
  };
}
