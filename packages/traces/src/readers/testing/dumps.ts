import { inspect } from "node:util";
import { brotliCompressSync, gzipSync, zstdCompressSync } from "node:zlib";
import { type ColumnSource, type ParquetWriteOptions, parquetWriteBuffer } from "hyparquet-writer";
import { traceId } from "./samples.ts";

// One synthetic span, as each tool writes it.

const spanId = "00f067aa0ba902b7";
const parentId = "b7ad6b7169203331";
const startNs = 1_768_467_600_123_456_000n;
const endNs = 1_768_467_601_623_456_000n;
const start = "2026-01-15T09:00:00.123456Z";
const end = "2026-01-15T09:00:01.623456Z";
export const attributes = { "llm.model_name": "gpt-4o", tokens: 7 };
export const resource = { "service.name": "shop" };
const thrown = { "exception.type": "KeyError" };
const events = [{ name: "exception", timeNs: endNs, attributes: thrown }];
export const core = {
  traceId,
  spanId,
  parentId,
  name: "chat",
  startNs,
  endNs,
  statusCode: "ERROR",
  statusMessage: "no",
  attributes,
  events,
};
const tags = (values: object): object[] =>
  Object.entries(values).map(([key, value]) => ({ key, type: typeof value, value }));
const goTags = (values: object): object[] =>
  Object.entries(values).map(([Key, Value]) => ({ Key, Value: { Type: "", Value } }));
const withBigints = (value: object): string =>
  JSON.stringify(value, (_key, field) => (typeof field === "bigint" ? `<${field}>` : field)).replace(
    /"<(\d+)>"/g,
    "$1",
  );

export const python = {
  name: "chat",
  context: { trace_id: `0x${traceId}`, span_id: `0x${spanId}` },
  kind: "SpanKind.CLIENT",
  parent_id: `0x${parentId}`,
  start_time: start,
  end_time: end,
  status: { status_code: "ERROR", description: "no" },
  attributes,
  events: [{ name: "exception", timestamp: end, attributes: thrown }],
  resource: { attributes: resource, schema_url: "" },
};

export const javascript = {
  resource: { attributes: resource },
  instrumentationScope: { name: "ai", version: undefined },
  traceId,
  parentSpanContext: { traceId, spanId: parentId, traceState: undefined },
  name: "chat",
  id: spanId,
  kind: 2,
  timestamp: 1768467600123456,
  duration: 1500000,
  attributes,
  status: { code: 2, message: "no" },
  events: [{ name: "exception", attributes: thrown, time: [1768467601, 623456000] }],
  links: [],
};

const jaeger = {
  data: [
    {
      traceID: traceId,
      spans: [
        {
          traceID: traceId.slice(1),
          spanID: spanId.slice(2),
          operationName: "chat",
          references: [
            { refType: "FOLLOWS_FROM", traceID: traceId, spanID: "1" },
            { refType: "CHILD_OF", traceID: traceId, spanID: parentId },
          ],
          startTime: 1768467600123456,
          duration: 1500000,
          tags: tags({ ...attributes, "span.kind": "client", error: true, "otel.status_description": "no" }),
          logs: [{ timestamp: 1768467601623456, fields: tags({ event: "exception", ...thrown }) }],
          processID: "p1",
        },
      ],
      processes: { p1: { serviceName: "shop", tags: [] } },
    },
  ],
  errors: null,
};

export const dumps = {
  "Python's console exporter": JSON.stringify(python, null, 4),
  "a Python dump with integer ids": withBigints({
    spans: [
      {
        ...python,
        kind: "client",
        context: { trace_id: BigInt(`0x${traceId}`), span_id: BigInt(`0x${spanId}`) },
        parent_id: undefined,
        parent: { span_id: BigInt(`0x${parentId}`) },
        start_time: startNs,
        end_time: endNs,
      },
    ],
  }),
  "JavaScript's console exporter": inspect(javascript, { depth: 3 }),
  "a dump of JavaScript's ReadableSpan": JSON.stringify([
    {
      ...javascript,
      traceId: undefined,
      id: undefined,
      timestamp: undefined,
      duration: undefined,
      _spanContext: { traceId, spanId },
      startTime: [1768467600, 123456000],
      endTime: [1768467601, 623456000],
      resource: { _rawAttributes: Object.entries(resource) },
    },
  ]),
  "Go's stdout exporter": JSON.stringify({
    Name: "chat",
    SpanContext: { TraceID: traceId, SpanID: spanId },
    Parent: { TraceID: traceId, SpanID: parentId },
    SpanKind: 3,
    StartTime: "2026-01-15T10:00:00.123456+01:00",
    EndTime: end,
    Attributes: goTags(attributes),
    Events: [{ Name: "exception", Attributes: goTags(thrown), Time: end }],
    Links: null,
    Status: { Code: "Error", Description: "no" },
    Resource: goTags(resource),
  }),
  Jaeger: JSON.stringify(jaeger),
};

const phoenixRow = {
  name: "chat",
  span_kind: "LLM",
  parent_id: parentId,
  start_time: start,
  end_time: end,
  status_code: "ERROR",
  status_message: "no",
  events: python.events,
};
const frameRow = {
  ...phoenixRow,
  "context.trace_id": traceId,
  "context.span_id": spanId,
  "attributes.llm.model_name": "gpt-4o",
  "attributes.tool.name": null,
  "attributes.llm.input_messages": [{ "message.role": "user", "message.name": null }],
};
export const phoenixAttributes = {
  "llm.model_name": "gpt-4o",
  "llm.input_messages.0.message.role": "user",
  "openinference.span.kind": "LLM",
};
const timeColumn = (name: string, ns: bigint): ColumnSource => ({ name, data: [ns / 1000n], type: "INT64" });

export const phoenixExports = Object.fromEntries<string | Uint8Array>([
  [
    "REST",
    JSON.stringify({
      data: [
        {
          ...phoenixRow,
          id: "U3Bhbjox",
          context: { trace_id: traceId, span_id: spanId },
          attributes: { ...phoenixAttributes, "openinference.span.kind": undefined },
        },
      ],
      next_cursor: null,
    }),
  ],
  ["JSON Lines", JSON.stringify(frameRow)],
  ["JSON Lines with NaN", JSON.stringify(frameRow).replace(":null", ":NaN")],
  ["Parquet", parquet("SNAPPY")],
  ...(["UNCOMPRESSED", "GZIP", "ZSTD", "BROTLI"] as const).map(
    (codec) => [`${codec} Parquet`, parquet(codec)] as const,
  ),
]);

function parquet(codec: ParquetWriteOptions["codec"]): Uint8Array {
  const cells = Object.entries(frameRow)
    .filter(([name]) => !name.endsWith("_time"))
    .map(([name, cell]) => ({
      name,
      data: [cell],
      type: typeof cell === "object" && cell ? ("JSON" as const) : ("STRING" as const),
    }));
  const columnData = [...cells, timeColumn("start_time", startNs), timeColumn("end_time", endNs)];
  const compressors = { GZIP: gzipSync, ZSTD: zstdCompressSync, BROTLI: brotliCompressSync };
  return new Uint8Array(parquetWriteBuffer({ columnData, codec, compressors }));
}
