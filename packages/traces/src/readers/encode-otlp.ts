import protobuf, { type Writer } from "protobufjs/minimal.js";
import type { Attributes, AttributeValue, RawSpan } from "../span.ts";
import type { OtlpEncoding } from "./decoded.ts";
import { tags } from "./otlp-tags.ts";
import { otelKinds, statusCodes } from "./values.ts";

/** One OTLP trace request. Spans that share a `resource` or `scope` object are grouped under it. */
export function encodeOtlp(spans: readonly RawSpan[], encoding: OtlpEncoding): Buffer<ArrayBuffer> {
  const groups = [...Map.groupBy(spans, (span) => span.resource)].map(([resource, members]) => ({
    resource,
    scopes: [...Map.groupBy(members, (span) => span.scope)],
  }));
  return encoding === "json" ? Buffer.from(JSON.stringify(jsonRequest(groups))) : Buffer.from(protobufRequest(groups));
}

interface Group {
  readonly resource: Attributes;
  readonly scopes: [RawSpan["scope"], RawSpan[]][];
}

function jsonRequest(groups: Group[]): object {
  return {
    resourceSpans: groups.map(({ resource, scopes }) => ({
      resource: { attributes: jsonAttributes(resource) },
      scopeSpans: scopes.map(([scope, spans]) => ({
        scope: { ...scope, attributes: jsonAttributes(scope.attributes) },
        spans: spans.map(jsonSpan),
      })),
    })),
  };
}

function jsonSpan(span: RawSpan): object {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentId ?? undefined,
    name: span.name,
    kind: otelKinds.indexOf(span.otelKind),
    startTimeUnixNano: String(span.startNs),
    endTimeUnixNano: String(span.endNs),
    attributes: jsonAttributes(span.attributes),
    events: span.events.map(({ name, timeNs, attributes }) => ({
      name,
      timeUnixNano: String(timeNs),
      attributes: jsonAttributes(attributes),
    })),
    links: span.links.map((link) => ({ ...link, attributes: jsonAttributes(link.attributes) })),
    status: { code: statusCodes.indexOf(span.statusCode), message: span.statusMessage },
  };
}

function jsonAttributes(attributes: Attributes): object[] {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: jsonValue(value) }));
}

function isInteger(value: AttributeValue): boolean {
  return typeof value === "bigint" || Number.isSafeInteger(value);
}

function jsonValue(value: AttributeValue): object {
  if (value === null) return {};
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(jsonValue) } };
  if (typeof value === "object") return { kvlistValue: { values: jsonAttributes(value) } };
  return isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}

function protobufRequest(groups: Group[]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const { resource, scopes } of groups) {
    writer.uint32(tags.request.resourceSpans).fork().uint32(tags.group.origin).fork();
    writeAttributes(writer, tags.resource.attributes, resource).ldelim();
    for (const [scope, spans] of scopes) {
      writer.uint32(tags.group.members).fork().uint32(tags.group.origin).fork();
      writer.uint32(tags.scope.name).string(scope.name).uint32(tags.scope.version).string(scope.version);
      writeAttributes(writer, tags.scope.attributes, scope.attributes).ldelim();
      for (const span of spans) writeSpan(writer.uint32(tags.group.members).fork(), span).ldelim();
      writer.ldelim();
    }
    writer.ldelim();
  }
  return writer.finish();
}

function writeSpan(writer: Writer, span: RawSpan): Writer {
  writeId(writer, tags.span.traceId, span.traceId);
  writeId(writer, tags.span.spanId, span.spanId);
  if (span.parentId !== null) writeId(writer, tags.span.parentId, span.parentId);
  writer.uint32(tags.span.name).string(span.name).uint32(tags.span.kind).uint32(otelKinds.indexOf(span.otelKind));
  writer.uint32(tags.span.start).fixed64(long(span.startNs)).uint32(tags.span.end).fixed64(long(span.endNs));
  writeAttributes(writer, tags.span.attributes, span.attributes);
  for (const event of span.events) {
    writer.uint32(tags.span.events).fork().uint32(tags.event.time).fixed64(long(event.timeNs));
    writeAttributes(
      writer.uint32(tags.event.name).string(event.name),
      tags.event.attributes,
      event.attributes,
    ).ldelim();
  }
  for (const link of span.links) {
    writeId(writer.uint32(tags.span.links).fork(), tags.link.traceId, link.traceId);
    writeId(writer, tags.link.spanId, link.spanId);
    writeAttributes(writer, tags.link.attributes, link.attributes).ldelim();
  }
  writer.uint32(tags.span.status).fork().uint32(tags.status.message).string(span.statusMessage);
  return writer.uint32(tags.status.code).uint32(statusCodes.indexOf(span.statusCode)).ldelim();
}

function writeId(writer: Writer, tag: number, id: string): void {
  writer.uint32(tag).bytes(Buffer.from(id, "hex"));
}

function writeAttributes(writer: Writer, tag: number, attributes: Attributes): Writer {
  for (const [key, value] of Object.entries(attributes)) {
    writer.uint32(tag).fork().uint32(tags.attribute.key).string(key);
    writeValue(writer, tags.attribute.value, value).ldelim();
  }
  return writer;
}

function writeValue(writer: Writer, tag: number, value: AttributeValue): Writer {
  writer.uint32(tag).fork();
  if (typeof value === "string") writer.uint32(tags.value.string).string(value);
  else if (typeof value === "boolean") writer.uint32(tags.value.bool).bool(value);
  else if (typeof value !== "object") {
    if (isInteger(value)) writer.uint32(tags.value.int).int64(long(BigInt(value)));
    else writer.uint32(tags.value.double).double(Number(value));
  } else if (Array.isArray(value)) {
    writer.uint32(tags.value.array).fork();
    for (const item of value) writeValue(writer, tags.list.values, item);
    writer.ldelim();
  } else if (value !== null) writeAttributes(writer.uint32(tags.value.object).fork(), tags.list.values, value).ldelim();
  return writer.ldelim();
}

function long(value: bigint): protobuf.Long {
  return { low: Number(BigInt.asIntN(32, value)), high: Number(BigInt.asIntN(32, value >> 32n)), unsigned: false };
}
