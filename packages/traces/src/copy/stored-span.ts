import { Json, time } from "@spangate/store";
import { type SpanKind, spanKinds } from "../normalise/conventions.ts";
import { createNormaliser, type NormalSpan } from "../normalise/normalise.ts";
import { costOf } from "../prices/cost.ts";
import type { PriceList } from "../prices/price-list.ts";
import { listOf, objectOf, parseJson, textOf } from "../readers/json.ts";
import type { Attributes, RawSpan } from "../span.ts";

/** A span as either kind of database holds it, with its JSON as text. */
export interface StoredSpan {
  readonly id: number;
  readonly trace_rowid: number;
  readonly trace_id: string;
  readonly project: string;
  readonly session_id: string | null;
  readonly span_id: string;
  readonly parent_id: string | null;
  readonly name: string;
  readonly span_kind: string;
  readonly start_time: string;
  readonly end_time: string;
  readonly status_code: RawSpan["statusCode"];
  readonly status_message: string;
  readonly attributes: string;
  readonly events: string;
  readonly total_cost?: number | null;
  readonly prompt_cost?: number | null;
  readonly completion_cost?: number | null;
  /** False where the operator gave the model its price. */
  readonly is_built_in?: boolean | null;
}

export interface SpangateSpan extends StoredSpan, Pick<NormalSpan, "model" | "provider"> {
  readonly tool_name: string | null;
  readonly input: string | null;
  readonly output: string | null;
  readonly otel_kind: string;
  readonly links: string;
  readonly resource: string;
  readonly scope: string;
}

function nanosOf(text: string): bigint {
  const { iso } = time(text);
  return BigInt(Date.parse(`${iso.slice(0, 19)}Z`)) * 1_000_000n + BigInt(iso.slice(20, 26)) * 1000n;
}

function normalised(stored: StoredSpan): NormalSpan {
  const events = listOf(parseJson(stored.events)).map(objectOf);
  const span = createNormaliser()({
    traceId: stored.trace_id,
    spanId: stored.span_id,
    parentId: stored.parent_id || null,
    name: stored.name,
    otelKind: "UNSPECIFIED",
    startNs: nanosOf(stored.start_time),
    endNs: nanosOf(stored.end_time),
    statusCode: stored.status_code,
    statusMessage: stored.status_message,
    attributes: objectOf(parseJson(stored.attributes)) as Attributes,
    events: events.map(({ name, timestamp, attributes }) => ({
      name: textOf(name),
      timeNs: nanosOf(textOf(timestamp) || stored.start_time),
      attributes: objectOf(attributes) as Attributes,
    })),
    links: [],
    resource: {},
    scope: { name: "", version: "", attributes: {} },
  });
  return { ...span, rowid: stored.id, project: stored.project, sessionId: stored.session_id ?? span.sessionId };
}

/** Our conventions know more kinds of span than Phoenix's, so its kind counts only where ours finds none. */
export function fromPhoenix(stored: StoredSpan): NormalSpan {
  const span = normalised(stored);
  const kind = stored.span_kind as SpanKind;
  return span.kind === "UNKNOWN" && spanKinds.includes(kind) ? { ...span, kind } : span;
}

/** Whatever was worked out when the span arrived stays as it was. */
export function fromSpangate(stored: SpangateSpan): NormalSpan {
  const { model, provider, input, output, otel_kind } = stored;
  return {
    ...normalised(stored),
    kind: stored.span_kind as SpanKind,
    sessionId: stored.session_id,
    model,
    provider,
    toolName: stored.tool_name,
    payload: {
      input,
      output,
      otel_kind,
      attributes: new Json(stored.attributes),
      events: new Json(stored.events),
      links: new Json(stored.links),
      resource: new Json(stored.resource),
      scope: new Json(stored.scope),
    },
  };
}

/** What the span writer would make the span cost. */
export function listedCost({ usage, model, provider, start }: NormalSpan, prices: PriceList): number | undefined {
  if (!usage) return undefined;
  const price =
    model === null ? undefined : prices({ model, provider, at: new Date(start.iso), inputTokens: usage.input });
  return costOf(usage, price?.rates).total;
}

/** The span as if it had stated the cost that its database recorded. */
export function withRecordedCost(span: NormalSpan, stored: StoredSpan): NormalSpan {
  const [cost, inputCost, outputCost] = [stored.total_cost, stored.prompt_cost, stored.completion_cost].map(
    (amount) => amount ?? undefined,
  );
  return { ...span, usage: { ...span.usage, cost, inputCost, outputCost } };
}
