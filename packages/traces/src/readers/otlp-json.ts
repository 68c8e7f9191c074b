import type { RawSpan, SpanEvent, SpanLink } from "../span.ts";
import { collect, type DecodedSpans } from "./decoded.ts";
import { otelKindOf, statusCodeOf } from "./enums.ts";
import { otlpId } from "./ids.ts";
import { firstOf, integerOf, type JsonObject, list, messages, objectOf, textOf } from "./json.ts";
import { otlpAttributes } from "./json-attributes.ts";
import type { Origin } from "./values.ts";

// Protobuf's JSON mapping lets a writer use either spelling of a field, and null for an absent one.

/** Tempo calls them batches. */
export const resourceSpansKeys = ["resourceSpans", "resource_spans", "batches"];
export const scopeSpansKeys = [
  "scopeSpans",
  "scope_spans",
  "instrumentationLibrarySpans",
  "instrumentation_library_spans",
];
export const scopeKeys = ["scope", "instrumentationLibrary", "instrumentation_library"];

/** Reads an `ExportTraceServiceRequest`. Throws `BadSpan` when the envelope around the spans is broken. */
export function readJsonRequest(request: JsonObject, into: DecodedSpans): void {
  for (const group of messages(firstOf(request, resourceSpansKeys), "resourceSpans")) readResourceSpans(group, into);
}

export function readResourceSpans(group: JsonObject, into: DecodedSpans): void {
  const resource = otlpAttributes(objectOf(group.resource).attributes);
  for (const scoped of messages(firstOf(group, scopeSpansKeys), "scopeSpans")) {
    const scope = objectOf(firstOf(scoped, scopeKeys));
    const origin = {
      resource,
      scope: { name: textOf(scope.name), version: textOf(scope.version), attributes: otlpAttributes(scope.attributes) },
    };
    for (const span of list(scoped.spans, "spans")) collect(into, () => otlpSpan(objectOf(span), origin));
  }
}

function otlpSpan(span: JsonObject, { resource, scope }: Origin): RawSpan {
  const status = objectOf(span.status);
  return {
    traceId: otlpId(span.traceId ?? span.trace_id, 16),
    spanId: otlpId(span.spanId ?? span.span_id, 8),
    parentId: otlpId(span.parentSpanId ?? span.parent_span_id, 8),
    name: textOf(span.name),
    otelKind: otelKindOf(span.kind) ?? "UNSPECIFIED",
    startNs: integerOf(span.startTimeUnixNano ?? span.start_time_unix_nano) ?? 0n,
    endNs: integerOf(span.endTimeUnixNano ?? span.end_time_unix_nano) ?? 0n,
    statusCode: statusCodeOf(status.code),
    statusMessage: textOf(status.message),
    attributes: otlpAttributes(span.attributes),
    events: messages(span.events, "events").map(otlpEvent),
    links: messages(span.links, "links").map(otlpLink),
    resource,
    scope,
  };
}

function otlpEvent(event: JsonObject): SpanEvent {
  const timeNs = integerOf(event.timeUnixNano ?? event.time_unix_nano) ?? 0n;
  return { name: textOf(event.name), timeNs, attributes: otlpAttributes(event.attributes) };
}

function otlpLink(link: JsonObject): SpanLink {
  return {
    traceId: otlpId(link.traceId ?? link.trace_id, 16),
    spanId: otlpId(link.spanId ?? link.span_id, 8),
    attributes: otlpAttributes(link.attributes),
  };
}
