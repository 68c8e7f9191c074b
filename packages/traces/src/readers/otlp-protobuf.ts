import protobuf, { type Reader } from "protobufjs/minimal.js";
import type { Attributes, AttributeValue, RawSpan, SpanEvent, SpanLink } from "../span.ts";
import { BadSpan, collect, type DecodedSpans } from "./decoded.ts";
import { tags } from "./otlp-tags.ts";
import {
  deeper,
  doubleValue,
  integerValue,
  noScope,
  type Origin,
  otelKinds,
  setAttribute,
  statusCodes,
} from "./values.ts";

// Spans are built straight from the wire. Generated message classes would allocate an object for each attribute's
// key and another for its value, only for them to be copied.

type Mutable<T> = { -readonly [K in keyof T]: T[K] };

/** Reads an `ExportTraceServiceRequest`. Throws when the envelope around the spans is broken. */
export function readProtobufRequest(bytes: Buffer, into: DecodedSpans): void {
  const request = protobuf.Reader.create(bytes);
  while (request.pos < request.len) {
    const tag = request.uint32();
    if (tag === tags.request.resourceSpans) readResourceSpans(part(request), into);
    else skip(request, tag);
  }
}

/** Fields may come in any order, so the spans are read once the resource is known. */
function readResourceSpans(reader: Reader, into: DecodedSpans): void {
  const resource: Attributes = {};
  const groups: Reader[] = [];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.group.origin) readResource(part(reader), resource);
    else if (tag === tags.group.members || tag === tags.group.librarySpans) groups.push(part(reader));
    else skip(reader, tag);
  }
  for (const group of groups) readScopeSpans(group, resource, into);
}

function readScopeSpans(reader: Reader, resource: Attributes, into: DecodedSpans): void {
  const origin = { resource, scope: noScope() };
  const start = reader.pos;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.group.origin) origin.scope = readScope(part(reader));
    else skip(reader, tag);
  }
  reader.pos = start;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.group.members) {
      const span = part(reader);
      collect(into, () => readWholeSpan(span, origin));
    } else skip(reader, tag);
  }
}

function readResource(reader: Reader, resource: Attributes): void {
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.resource.attributes) readAttribute(reader, resource, 0);
    else skip(reader, tag);
  }
}

function readScope(reader: Reader): RawSpan["scope"] {
  const scope: Mutable<RawSpan["scope"]> = noScope();
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.scope.name) scope.name = text(reader, "utf8");
    else if (tag === tags.scope.version) scope.version = text(reader, "utf8");
    else if (tag === tags.scope.attributes) readAttribute(reader, scope.attributes, 0);
    else skip(reader, tag);
  }
  return scope;
}

/** A span's length is known from outside, so damage within it costs only that span. */
function readWholeSpan(reader: Reader, origin: Origin): RawSpan {
  try {
    return readSpan(reader, origin);
  } catch (error) {
    throw error instanceof BadSpan ? error : new BadSpan("span is not valid protobuf");
  }
}

function readSpan(reader: Reader, { resource, scope }: Origin): RawSpan {
  const events: SpanEvent[] = [];
  const links: SpanLink[] = [];
  const span: Mutable<RawSpan> = {
    traceId: "",
    spanId: "",
    parentId: null,
    name: "",
    otelKind: "UNSPECIFIED",
    startNs: 0n,
    endNs: 0n,
    statusCode: "UNSET",
    statusMessage: "",
    attributes: {},
    events,
    links,
    resource,
    scope,
  };
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.span.attributes) readAttribute(reader, span.attributes, 0);
    else if (tag === tags.span.traceId) span.traceId = text(reader, "hex");
    else if (tag === tags.span.spanId) span.spanId = text(reader, "hex");
    else if (tag === tags.span.parentId) span.parentId = text(reader, "hex");
    else if (tag === tags.span.name) span.name = text(reader, "utf8");
    else if (tag === tags.span.kind) span.otelKind = otelKinds[reader.uint32()] ?? "UNSPECIFIED";
    else if (tag === tags.span.start) span.startNs = fixed64(reader);
    else if (tag === tags.span.end) span.endNs = fixed64(reader);
    else if (tag === tags.span.events) events.push(readEvent(part(reader)));
    else if (tag === tags.span.links) links.push(readLink(part(reader)));
    else if (tag === tags.span.status) readStatus(part(reader), span);
    else skip(reader, tag);
  }
  return span;
}

function readStatus(reader: Reader, span: Mutable<RawSpan>): void {
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.status.message) span.statusMessage = text(reader, "utf8");
    else if (tag === tags.status.code) span.statusCode = statusCodes[reader.uint32()] ?? "UNSET";
    else skip(reader, tag);
  }
}

function readEvent(reader: Reader): SpanEvent {
  const event = { name: "", timeNs: 0n, attributes: {} };
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.event.time) event.timeNs = fixed64(reader);
    else if (tag === tags.event.name) event.name = text(reader, "utf8");
    else if (tag === tags.event.attributes) readAttribute(reader, event.attributes, 0);
    else skip(reader, tag);
  }
  return event;
}

function readLink(reader: Reader): SpanLink {
  const link = { traceId: "", spanId: "", attributes: {} };
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.link.traceId) link.traceId = text(reader, "hex");
    else if (tag === tags.link.spanId) link.spanId = text(reader, "hex");
    else if (tag === tags.link.attributes) readAttribute(reader, link.attributes, 0);
    else skip(reader, tag);
  }
  return link;
}

function readAttribute(reader: Reader, into: Attributes, depth: number): void {
  const outer = narrow(reader);
  let key = "";
  let value: AttributeValue = null;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.attribute.key) key = text(reader, "utf8");
    else if (tag === tags.attribute.value) value = readValue(reader, depth);
    else skip(reader, tag);
  }
  reader.len = outer;
  setAttribute(into, key, value);
}

function readValue(reader: Reader, depth: number): AttributeValue {
  const outer = narrow(reader);
  let value: AttributeValue = null;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.value.string) value = text(reader, "utf8");
    else if (tag === tags.value.int) value = int64(reader);
    else if (tag === tags.value.double) value = doubleValue(reader.double());
    else if (tag === tags.value.bool) value = reader.bool();
    else if (tag === tags.value.array) value = readArray(part(reader), deeper(depth));
    else if (tag === tags.value.object) value = readObject(part(reader), deeper(depth));
    else if (tag === tags.value.bytes) value = text(reader, "base64");
    else skip(reader, tag);
  }
  reader.len = outer;
  return value;
}

function readArray(reader: Reader, depth: number): AttributeValue[] {
  const values: AttributeValue[] = [];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.list.values) values.push(readValue(reader, depth));
    else skip(reader, tag);
  }
  return values;
}

function readObject(reader: Reader, depth: number): Attributes {
  const values: Attributes = {};
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === tags.list.values) readAttribute(reader, values, depth);
    else skip(reader, tag);
  }
  return values;
}

/** Passes a length-delimited field and gives the position of its first byte. */
function pass(reader: Reader): number {
  const length = reader.uint32();
  return reader.skip(length).pos - length;
}

/** A reader of the next nested message. */
function part(reader: Reader): Reader {
  const inner = protobuf.Reader.create(reader.buf);
  inner.pos = pass(reader);
  inner.len = reader.pos;
  return inner;
}

/** As `part`, without a new reader: confines this one, and gives the end to restore afterwards. */
function narrow(reader: Reader): number {
  const outer = reader.len;
  const start = pass(reader);
  reader.len = reader.pos;
  reader.pos = start;
  return outer;
}

function text(reader: Reader, encoding: BufferEncoding): string {
  return (reader.buf as Buffer).toString(encoding, pass(reader), reader.pos);
}

function fixed64(reader: Reader): bigint {
  return (reader.buf as Buffer).readBigUInt64LE(reader.skip(8).pos - 8);
}

function int64(reader: Reader): number | bigint {
  const { low, high } = reader.int64();
  return high === 0 ? low >>> 0 : integerValue((BigInt(high) << 32n) | BigInt(low >>> 0));
}

function skip(reader: Reader, tag: number): void {
  if (tag < 8) throw new RangeError(`field number 0 at offset ${reader.pos}`);
  reader.skipType(tag & 7);
}
