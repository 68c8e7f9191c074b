import type { RawSpan } from "../span.ts";

export type OtlpEncoding = "protobuf" | "json";

export interface DecodedSpans {
  readonly spans: RawSpan[];
  readonly rejected: { readonly reason: string; count: number }[];
}

/** Why one span cannot be kept. Reasons quote no input, so there are few of them however large the input is. */
export class BadSpan {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** The latest time that fits a signed 64-bit count of nanoseconds, in the year 2262. */
const maxTimeNs = 2n ** 63n - 1n;

function isTime(ns: bigint): boolean {
  return ns > 0n && ns <= maxTimeNs;
}

export function noSpans(): DecodedSpans {
  return { spans: [], rejected: [] };
}

export function addRejected(rejected: DecodedSpans["rejected"], reason: string, count: number): void {
  const known = rejected.find((entry) => entry.reason === reason);
  if (known) known.count += count;
  else rejected.push({ reason, count });
}

/** Adds the span that `read` gives, or counts the reason why it cannot be kept. */
export function collect(into: DecodedSpans, read: () => RawSpan): void {
  try {
    into.spans.push(checked(read()));
  } catch (error) {
    if (!(error instanceof BadSpan)) throw error;
    addRejected(into.rejected, error.reason, 1);
  }
}

const isZero = (id: string): boolean => /^0*$/.test(id);

function checked(span: RawSpan): RawSpan {
  if (span.traceId.length !== 32 || isZero(span.traceId)) throw new BadSpan("trace id is not 16 bytes, or is zero");
  if (span.spanId.length !== 16 || isZero(span.spanId)) throw new BadSpan("span id is not 8 bytes, or is zero");
  const parentId = span.parentId === null || isZero(span.parentId) ? null : span.parentId;
  if (parentId !== null && parentId.length !== 16) throw new BadSpan("parent span id is not 8 bytes");
  if (!isTime(span.startNs)) throw new BadSpan("start time is missing or not a time between 1970 and 2262");
  // The first copy of a span wins, so an unfinished one would hide the finished one for good.
  if (!isTime(span.endNs)) throw new BadSpan("end time is missing or not a time between 1970 and 2262");
  const events = span.events.map((event) => (isTime(event.timeNs) ? event : { ...event, timeNs: span.startNs }));
  return { ...span, parentId, events };
}
