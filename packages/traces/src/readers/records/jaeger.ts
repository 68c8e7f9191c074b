import type { Attributes, AttributeValue, RawSpan, SpanEvent } from "../../span.ts";
import { otelKindOf, statusCodeOf } from "../enums.ts";
import { dumpedId } from "../ids.ts";
import { type JsonObject, messages, objectOf, textOf } from "../json.ts";
import { otlpAttributes } from "../json-attributes.ts";
import { scaled } from "./times.ts";

const microsecondNs = 1000n;

/** Jaeger keeps a span's kind, status and scope among its tags, from which they are taken back. */
export function jaegerSpan(span: JsonObject, processes: JsonObject): RawSpan {
  const traceId = dumpedId(span.traceID, 16);
  const attributes = otlpAttributes(span.tags);
  const take = (key: string): AttributeValue | undefined => {
    const value = attributes[key];
    delete attributes[key];
    return value;
  };
  const links = messages(span.references, "references")
    .toSorted((a, b) => Number(b.refType === "CHILD_OF") - Number(a.refType === "CHILD_OF"))
    .map((reference) => ({
      traceId: dumpedId(reference.traceID, 16),
      spanId: dumpedId(reference.spanID, 8),
      attributes: {},
    }));
  const parent = links.find((link) => link.traceId === traceId);
  const status = statusCodeOf(take("otel.status_code"));
  const failed = textOf(attributes.error) === "true";
  if (failed) take("error");
  const startNs = scaled(span.startTime, microsecondNs) ?? 0n;
  const durationNs = scaled(span.duration, microsecondNs);
  return {
    traceId,
    spanId: dumpedId(span.spanID, 8),
    parentId: parent?.spanId ?? dumpedId(span.parentSpanID, 8),
    name: textOf(span.operationName),
    otelKind: otelKindOf(take("span.kind")) ?? "UNSPECIFIED",
    startNs,
    endNs: durationNs === undefined ? 0n : startNs + durationNs,
    statusCode: failed ? "ERROR" : status,
    statusMessage: textOf(take("otel.status_description")),
    attributes,
    events: messages(span.logs, "logs").map(jaegerEvent),
    links: links.filter((link) => link !== parent),
    resource: resourceOf(objectOf(span.process ?? processes[textOf(span.processID)])),
    scope: {
      name: textOf(take("otel.scope.name") ?? take("otel.library.name")),
      version: textOf(take("otel.scope.version") ?? take("otel.library.version")),
      attributes: {},
    },
  };
}

function resourceOf({ serviceName, tags }: JsonObject): Attributes {
  const resource = otlpAttributes(tags);
  if (typeof serviceName === "string") resource["service.name"] = serviceName;
  return resource;
}

function jaegerEvent(log: JsonObject): SpanEvent {
  const { event, ...attributes } = otlpAttributes(log.fields);
  return { name: textOf(event), timeNs: scaled(log.timestamp, microsecondNs) ?? 0n, attributes };
}
