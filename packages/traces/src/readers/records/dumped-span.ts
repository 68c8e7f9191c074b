import { isObject } from "@spangate/core";
import type { Attributes, AttributeValue, RawSpan, SpanEvent, SpanLink } from "../../span.ts";
import { BadSpan } from "../decoded.ts";
import { otelKindOf, statusCodeOf } from "../enums.ts";
import { dumpedId } from "../ids.ts";
import { integerOf, type JsonObject, listOf, messages, objectOf, textOf } from "../json.ts";
import { otlpAttributes, plainValue } from "../json-attributes.ts";
import { setAttribute } from "../values.ts";
import { durationNs, timeNs } from "./times.ts";

// One reader serves Phoenix's exports, TRAIL, and the dumps of the Python, JavaScript and Go SDKs. They hold the same
// facts, and differ in the spelling of keys and in where the ids stand.

/** The object with its keys in lower case and without underscores. */
export function folded(value: unknown): JsonObject {
  const fields: JsonObject = Object.create(null);
  for (const [key, field] of Object.entries(objectOf(value))) fields[key.replaceAll("_", "").toLowerCase()] ??= field;
  return fields;
}

function idsOf(fields: JsonObject): { trace: unknown; span: unknown } {
  const context = folded(fields.context ?? fields.spancontext);
  return {
    trace: fields["context.traceid"] ?? context.traceid ?? fields.traceid,
    span: fields["context.spanid"] ?? context.spanid ?? fields.spanid ?? (fields.traceid ? fields.id : undefined),
  };
}

/** A log record has ids too, but neither a name nor a start. */
export function isDumpedSpan(fields: JsonObject): boolean {
  const { trace, span } = idsOf(fields);
  return (
    (trace ?? span) != null && (fields.name ?? fields.spanname ?? fields.starttime ?? fields.starttimeunixnano) != null
  );
}

export function dumpedSpan(record: JsonObject, fields: JsonObject): RawSpan {
  const ids = idsOf(fields);
  const parent = fields.parentid ?? fields.parentspanid ?? fields.parentspancontext ?? fields.parent;
  const status = folded(fields.status);
  const scope = folded(fields.scope ?? fields.instrumentationscope ?? fields.instrumentationlibrary);
  return {
    traceId: dumpedId(ids.trace, 16),
    spanId: dumpedId(ids.span, 8),
    parentId: parent === "NaN" ? null : dumpedId(isObject(parent) ? folded(parent).spanid : parent, 8),
    name: textOf(fields.name ?? fields.spanname),
    otelKind: kindOf(fields) ?? "UNSPECIFIED",
    ...timesOf(fields),
    statusCode: statusCodeOf(status.code ?? status.statuscode ?? fields.statuscode ?? fields.status),
    statusMessage: textOf(status.message ?? status.description ?? fields.statusmessage),
    attributes: spanAttributes(record, fields),
    events: messages(fields.events ?? fields.spanevents, "events").map(dumpedEvent),
    links: messages(fields.links, "links").map(dumpedLink),
    resource: resourceOf(fields),
    scope: {
      name: textOf(scope.name ?? fields.scopename),
      version: textOf(scope.version ?? fields.scopeversion),
      attributes: dumpedAttributes(scope.attributes),
    },
  };
}

/** The SDKs number kinds from INTERNAL, and OTLP from UNSPECIFIED. */
function kindOf({ kind, spankind, starttimeunixnano }: JsonObject): RawSpan["otelKind"] | undefined {
  return otelKindOf(typeof kind === "number" && starttimeunixnano == null ? kind + 1 : kind) ?? otelKindOf(spankind);
}

function timesOf(fields: JsonObject): Pick<RawSpan, "startNs" | "endNs"> {
  const start = fields.starttime ?? fields.timestamp;
  const startNs = integerOf(fields.starttimeunixnano) ?? timeNs(start);
  const endNs = integerOf(fields.endtimeunixnano) ?? timeNs(fields.endtime);
  const duration = fields.endtime == null && endNs === 0n ? durationNs(fields.duration, start) : undefined;
  return { startNs, endNs: duration === undefined ? endNs : startNs + duration };
}

const columnPrefix = "attributes.";
const kindAttribute = "openinference.span.kind";

function spanAttributes(record: JsonObject, fields: JsonObject): Attributes {
  const attributes = dumpedAttributes(fields.attributes ?? fields.spanattributes);
  for (const [column, cell] of Object.entries(record)) {
    if (column.startsWith(columnPrefix)) addCell(attributes, column.slice(columnPrefix.length), plainValue(cell));
  }
  // Phoenix moves the kind out of the attributes into a column, whose name TRAIL uses for OpenTelemetry's kind.
  const kind = typeof fields.spankind === "string" ? fields.spankind.trim().toUpperCase() : "";
  if (/^[A-Z]+$/.test(kind) && kind !== "UNKNOWN" && !otelKindOf(kind)) attributes[kindAttribute] ??= kind;
  return attributes;
}

/** A data frame nests what was sent as dotted keys, and has a null or NaN wherever only other spans have a value. */
function addCell(attributes: Attributes, key: string, cell: AttributeValue): void {
  if (cell === null || cell === "NaN") return;
  const nested = Array.isArray(cell) ? cell.some(isObject) : typeof cell === "object";
  if (!nested) setAttribute(attributes, key, cell);
  else for (const [inner, value] of Object.entries(cell)) addCell(attributes, `${key}.${inner}`, value);
}

function dumpedAttributes(value: unknown): Attributes {
  if (!Array.isArray(value)) return otlpAttributes(value);
  // Go writes `{Key, Value: {Type, Value}}`, and JavaScript's resource holds `[key, value]`.
  const pairs = listOf(value).map((pair) => {
    if (Array.isArray(pair)) return { key: pair[0], value: pair[1] };
    return isObject(pair) && "Key" in pair ? { key: pair.Key, value: objectOf(pair.Value).Value } : pair;
  });
  return otlpAttributes(pairs);
}

function resourceOf(fields: JsonObject): Attributes {
  const { attributes, rawattributes } = folded(fields.resource);
  const resource = dumpedAttributes(attributes ?? rawattributes ?? fields.resource ?? fields.resourceattributes);
  if (typeof fields.servicename === "string") resource["service.name"] ??= fields.servicename;
  return resource;
}

function dumpedEvent(event: JsonObject): SpanEvent {
  const fields = folded(event);
  const attributes = Object.entries(dumpedAttributes(fields.attributes));
  const time = fields.timestamp ?? fields.time;
  const ns = integerOf(fields.timeunixnano) ?? timeNs(time);
  if (time && ns === 0n) throw new BadSpan("an event's time is neither ISO 8601 nor a number");
  return {
    name: textOf(fields.name ?? fields.eventname),
    timeNs: ns,
    // Parquet gives each event the keys of all the others, as nulls.
    attributes: Object.fromEntries(attributes.filter(([, value]) => value !== null)),
  };
}

function dumpedLink(link: JsonObject): SpanLink {
  const fields = folded(link);
  const { trace, span } = idsOf(fields);
  return { traceId: dumpedId(trace, 16), spanId: dumpedId(span, 8), attributes: dumpedAttributes(fields.attributes) };
}
