import { Readable } from "node:stream";
import type { RawSpan } from "../../span.ts";
import { windowBytes } from "../files/byte-stream.ts";
import type { Finding } from "../files/finding.ts";
import { type Reading, readFile } from "../files/read-file.ts";

export const traceId = "0af7651916cd43dd8448eb211c80319c";

/** A span that uses every field, with values that a double or a careless copy would change. */
export const fullSpan: RawSpan = {
  traceId,
  spanId: "00f067aa0ba902b7",
  parentId: "b7ad6b7169203331",
  name: "chät 😀",
  otelKind: "CLIENT",
  startNs: 1_768_467_600_123_456_789n,
  endNs: 1_768_467_601_987_654_321n,
  statusCode: "ERROR",
  statusMessage: 'said "no"\n',
  attributes: {
    text: "a\\b{[",
    count: -3,
    big: 9_007_199_254_740_993n,
    least: -(2n ** 63n),
    share: 0.25,
    flag: false,
    none: null,
    list: [1, "two", [true]],
    nested: { "a.b": { c: 1 } },
  },
  events: [{ name: "exception", timeNs: 1_768_467_601_000_000_001n, attributes: { "exception.type": "ValueError" } }],
  links: [{ traceId: "f".repeat(32), spanId: "e".repeat(16), attributes: { why: "retry" } }],
  resource: { "service.name": "shop" },
  scope: { name: "agent", version: "1.2", attributes: { team: "a" } },
};

export function numberedSpans(count: number, from = 1): RawSpan[] {
  return Array.from({ length: count }, (_, at) => ({
    ...fullSpan,
    spanId: (from + at).toString(16).padStart(16, "0"),
  }));
}

export interface FileRead {
  readonly spans: RawSpan[];
  readonly rejected: { reason: string; count: number }[];
  readonly others: Finding[];
}

/** Reads bytes as a file that arrives `chunkBytes` at a time. */
export async function readBytes(
  content: string | Uint8Array,
  options: Partial<Reading> & { chunkBytes?: number } = {},
): Promise<FileRead> {
  const bytes = Buffer.from(content);
  const { chunkBytes = 65_536, ...limits } = options;
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, at) =>
    bytes.subarray(at * chunkBytes, (at + 1) * chunkBytes),
  );
  const read: FileRead = { spans: [], rejected: [], others: [] };
  for await (const found of readFile(Readable.from(chunks), { windowBytes, maxBytes: 2 ** 26, ...limits })) {
    if (found.kind === "spans") {
      for (const span of found.spans) read.spans.push(span);
      read.rejected.push(...found.rejected);
    } else read.others.push(found);
  }
  return read;
}

/** A synthetic trace in TRAIL's shape, whose tool span occurs twice. */
export function trailTrace(id: string): object {
  const span = (spanId: string, parent: string | null, more: object): object => ({
    timestamp: "2025-04-01T10:00:00.000250Z",
    trace_id: id,
    span_id: spanId.repeat(16),
    parent_span_id: parent?.repeat(16) ?? null,
    span_name: `span ${spanId}`,
    span_kind: "Internal",
    service_name: "gaia",
    resource_attributes: {},
    scope_name: "agents",
    span_attributes: {},
    duration: "PT1H1M1.5S",
    status_code: "Unset",
    ...more,
  });
  const tool = span("2", "1", {
    span_attributes: { "openinference.span.kind": "TOOL" },
    status_code: "Error",
    events: [{ Timestamp: "2025-04-01T10:00:01.5", Name: "exception", Attributes: { "exception.type": "KeyError" } }],
  });
  return { trace_id: id, spans: [span("1", null, { child_spans: [tool, tool] })] };
}
