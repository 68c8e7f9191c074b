import { basename, extname } from "node:path";
import type { Caller, Limits } from "@spangate/core";
import type { Store } from "@spangate/store";
import type { RawSpan } from "../span.ts";
import type { SpanWriter } from "../writer/span-writer.ts";
import type { DecodedSpans } from "./decoded.ts";
import { windowBytes } from "./files/byte-stream.ts";
import { readFile } from "./files/read-file.ts";
import type { Source } from "./files/sources.ts";
import { dumpedId } from "./ids.ts";
import { placeLabels } from "./import-labels.ts";
import type { TrailLabels } from "./records/trail-labels.ts";

export interface ImportOptions {
  readonly store: Store;
  readonly writer: SpanWriter;
  readonly caller: Caller;
  readonly limits: Limits;
  /** Else each span's resource names its project. */
  readonly project?: string;
  onProgress?(progress: { readonly bytes: number; readonly spans: number }): void;
  /** A problem is something that could not be read. A note is something left out by design. */
  onMessage(message: ImportMessage): void;
}

export interface ImportMessage {
  readonly level: "problem" | "note";
  /** The file, and the line, byte or row in it. */
  readonly where: string;
  readonly text: string;
}

export interface ImportCounts {
  added: number;
  repeated: number;
  readonly rejected: { readonly reason: string; count: number; readonly firstAt: string }[];
  annotations: number;
  problems: number;
}

interface Import extends ImportOptions {
  readonly counts: ImportCounts;
  readonly labelFiles: (TrailLabels & { readonly name: string })[];
  /** The trace in each file, by the file's name, which is all that ties some label files to their trace. */
  readonly traceOfFile: Map<string, string>;
  batch: { readonly spans: RawSpan[]; bytes: number; readonly firstAt: string } | undefined;
  bytesRead: number;
}

/** Large enough that commits cost little, and small enough that the writer's copies of it do too. */
const batchSpans = 2000;
const batchBytes = 4 * 1024 * 1024;

/** Files in a folder that are named as traces are expected to hold them. */
const traceFileName = /\.(json|jsonl|ndjson|pb|binpb|protobuf|otlp|parquet)(\.gz|\.zst)?$/i;

/** Reads the sources into the store. What can be read of a damaged file is kept, and the other files are still read. */
export async function importTraces(sources: readonly Source[], options: ImportOptions): Promise<ImportCounts> {
  const counts = { added: 0, repeated: 0, rejected: [], annotations: 0, problems: 0 };
  const job: Import = { ...options, counts, labelFiles: [], traceOfFile: new Map(), batch: undefined, bytesRead: 0 };
  for (const source of sources) await importSource(job, source);
  await flush(job);
  await importLabels(job);
  await job.writer.settle();
  if (counts.added > 0) await job.store.refreshStatistics();
  return counts;
}

async function importSource(job: Import, source: Source): Promise<void> {
  const reading = {
    windowBytes: Math.min(windowBytes, job.limits.otlpBytes),
    maxBytes: job.limits.otlpBytes,
    path: source.file?.path,
  };
  const at = (place?: string): string => (place ? `${source.name}, ${place}` : source.name);
  for await (const found of readFile(counted(job, source), reading)) {
    if (found.kind === "spans") {
      if (found.spans[0]) job.traceOfFile.set(basename(source.name), found.spans[0].traceId);
      countRejected(job, found.rejected, at(found.place));
      job.batch ??= { spans: [], bytes: 0, firstAt: source.name };
      for (const span of found.spans) job.batch.spans.push(span);
      job.batch.bytes += found.bytes;
      if (job.batch.spans.length >= batchSpans || job.batch.bytes >= batchBytes) await flush(job);
    } else if (found.kind === "labels") job.labelFiles.push({ ...found.labels, name: source.name });
    else if (found.kind === "note") tell(job, "note", source.name, found.message);
    else if (found.kind === "unknown" && source.inFolder && !traceFileName.test(source.name)) {
      tell(job, "note", source.name, `skipped: ${found.message}`);
    } else tell(job, "problem", at(found.place), found.message);
  }
}

async function* counted(job: Import, source: Source): AsyncGenerator<Uint8Array> {
  const before = job.bytesRead;
  try {
    for await (const chunk of source.open()) {
      job.bytesRead += chunk.length;
      job.onProgress?.({ bytes: job.bytesRead, spans: job.counts.added + job.counts.repeated });
      yield chunk;
    }
  } finally {
    if (source.file) job.bytesRead = before + source.file.bytes;
  }
}

async function flush(job: Import): Promise<void> {
  const { batch, project, caller, counts } = job;
  job.batch = undefined;
  if (!batch?.spans.length) return;
  const written = await job.writer.write(batch.spans, { project, caller });
  counts.added += written.added;
  counts.repeated += written.repeated;
  countRejected(job, written.rejected, `${batch.firstAt} or a later file`);
}

/** Labels wait until every span is stored, so files may come in any order. */
async function importLabels(job: Import): Promise<void> {
  const { store, writer, caller } = job;
  for (const { name, labels, traceId: stated } of job.labelFiles) {
    const traceId =
      stated.length === 32
        ? stated
        : (job.traceOfFile.get(basename(name)) ?? dumpedId(basename(name, extname(name)), 16));
    const annotations = await placeLabels(store, caller, traceId, labels);
    await writer.annotate(annotations, { caller });
    job.counts.annotations += annotations.length;
    const left = labels.length - annotations.length;
    if (left > 0) {
      const cause = annotations.length > 0 ? "their span is not in the trace" : "their trace is not in the store";
      tell(job, "note", name, `left out ${left} of ${labels.length} labels, because ${cause}`);
    }
  }
}

function countRejected({ counts }: Import, rejected: Readonly<DecodedSpans["rejected"]>, firstAt: string): void {
  for (const { reason, count } of rejected) {
    const known = counts.rejected.find((entry) => entry.reason === reason);
    if (known) known.count += count;
    else counts.rejected.push({ reason, count, firstAt });
  }
}

function tell(job: Import, level: ImportMessage["level"], where: string, text: string): void {
  if (level === "problem") job.counts.problems++;
  job.onMessage({ level, where, text });
}
