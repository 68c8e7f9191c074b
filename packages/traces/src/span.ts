/** An integer past 2^53 is a bigint, so that it is stored digit for digit. Bytes are base64 text. */
export type AttributeValue =
  string | number | bigint | boolean | null | AttributeValue[] | { [key: string]: AttributeValue };

/** Keyed as the sender wrote them: dotted in OTLP, already nested in some exports. */
export type Attributes = Record<string, AttributeValue>;

export interface SpanEvent {
  readonly name: string;
  readonly timeNs: bigint;
  readonly attributes: Attributes;
}

export interface SpanLink {
  readonly traceId: string;
  readonly spanId: string;
  readonly attributes: Attributes;
}

/** A span as any reader gives it, before its conventions are interpreted. Ids are lower-case hex. */
export interface RawSpan {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentId: string | null;
  readonly name: string;
  /** OpenTelemetry's kind, which is not the `span_kind` column. */
  readonly otelKind: "UNSPECIFIED" | "INTERNAL" | "SERVER" | "CLIENT" | "PRODUCER" | "CONSUMER";
  readonly startNs: bigint;
  readonly endNs: bigint;
  readonly statusCode: "OK" | "ERROR" | "UNSET";
  readonly statusMessage: string;
  readonly attributes: Attributes;
  readonly events: readonly SpanEvent[];
  readonly links: readonly SpanLink[];
  /** Spans of one resource share this object, and likewise `scope`. */
  readonly resource: Attributes;
  readonly scope: { readonly name: string; readonly version: string; readonly attributes: Attributes };
}

export interface RawAnnotation {
  readonly traceId: string;
  /** Null annotates the trace. */
  readonly spanId: string | null;
  readonly name: string;
  /** Tells apart annotations of one name on one target; writing the same one again updates it. */
  readonly identifier: string;
  readonly annotatorKind: "LLM" | "CODE" | "HUMAN";
  readonly label: string | null;
  readonly score: number | null;
  readonly explanation: string | null;
  readonly metadata: Attributes;
}
