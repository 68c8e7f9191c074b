import { isObject } from "@spangate/core";
import { addRejected, BadSpan, collect, type DecodedSpans, noSpans } from "../decoded.ts";
import { firstOf, type JsonObject, listOf, objectOf } from "../json.ts";
import { readJsonRequest, readResourceSpans, resourceSpansKeys, scopeSpansKeys } from "../otlp-json.ts";
import { dumpedSpan, folded, isDumpedSpan } from "./dumped-span.ts";
import { jaegerSpan } from "./jaeger.ts";
import { isTrailLabels, type TrailLabels, trailLabels } from "./trail-labels.ts";

export interface Records extends DecodedSpans {
  readonly labels: TrailLabels[];
  /** Broken envelopes, of which nobody can say how many spans they held. */
  readonly faults: string[];
  otherSignals: boolean;
}

export function noRecords(): Records {
  return { ...noSpans(), labels: [], faults: [], otherSignals: false };
}

/** What APIs and exporters put around their spans. */
const wrapperKeys = ["spans", "data", "result", "trace", "traces"];
const otherSignalKeys = ["resourceLogs", "resource_logs", "resourceMetrics", "resource_metrics"];

/** The keys under which a file can grow without bound. */
export const envelopeKeys: ReadonlySet<string> = new Set([
  ...resourceSpansKeys,
  ...scopeSpansKeys,
  ...wrapperKeys,
  ...otherSignalKeys,
]);

const maxWrappers = 16;

/** Adds whatever a parsed value holds, and says whether it is of a format that we read. */
export function readRecord(value: unknown, into: Records, processes: JsonObject = {}, depth = 0): boolean {
  if (depth > maxWrappers) return false;
  if (Array.isArray(value)) {
    const unknown = value.filter((item) => !readRecord(item, into, processes, depth + 1)).length;
    if (unknown > 0 && unknown === value.length) return false;
    if (unknown > 0) addRejected(into.rejected, "an entry in a list of spans is not a span", unknown);
    return true;
  }
  if (!isObject(value)) return false;
  if (firstOf(value, resourceSpansKeys)) return readOtlp(readJsonRequest, value, into);
  if (firstOf(value, scopeSpansKeys)) return readOtlp(readResourceSpans, value, into);
  if (firstOf(value, otherSignalKeys)) {
    into.otherSignals = true;
    return true;
  }
  if ("operationName" in value && "spanID" in value) {
    collect(into, () => jaegerSpan(value, processes));
    return true;
  }
  if (!Array.isArray(value.spans) && readSpanTree(value, into)) return true;
  if (isTrailLabels(value)) {
    into.labels.push(trailLabels(value));
    return true;
  }
  return wrapperKeys.filter((key) => readRecord(value[key], into, objectOf(value.processes), depth + 1)).length > 0;
}

function readOtlp(read: (value: JsonObject, into: DecodedSpans) => void, value: JsonObject, into: Records): true {
  try {
    read(value, into);
  } catch (error) {
    if (!(error instanceof BadSpan)) throw error;
    into.faults.push(`not valid OTLP (${error.reason})`);
  }
  return true;
}

/** TRAIL nests a span's children inside it. */
function readSpanTree(root: JsonObject, into: Records): boolean {
  const spans = [{ record: root, fields: folded(root) }].filter(({ fields }) => isDumpedSpan(fields));
  for (const { record, fields } of spans) {
    collect(into, () => dumpedSpan(record, fields));
    for (const child of listOf(fields.childspans)) spans.push({ record: objectOf(child), fields: folded(child) });
  }
  return spans.length > 0;
}
