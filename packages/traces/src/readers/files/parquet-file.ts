import { once } from "node:events";
import { open } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { distPath, messageOf } from "@spangate/core";
import { noRecords, readRecord } from "../records/record.ts";
import { BadFile, type ByteStream } from "./byte-stream.ts";
import { type Finding, unknownFormat } from "./finding.ts";
import { scratchFile } from "./scratch.ts";

/** No rows means the end. */
export interface ParquetRows {
  readonly rows: unknown[];
  readonly bytes: number;
}

export interface ParquetReading {
  /** Where the same bytes can be read again in any order. Parquet's index is at its end, so a pipe is copied first. */
  readonly path?: string;
  /** How long decoding may go without a result, and a second more for each megabyte of the file. */
  readonly stallMs?: number;
}

/** Decodes in a thread that can be stopped, because hyparquet trusts the counts in a damaged page and spins on them. */
export async function* readParquetFile(
  stream: ByteStream,
  { path, stallMs = 15_000 }: ParquetReading,
): AsyncGenerator<Finding> {
  await using file = path === undefined ? await scratchFile() : await open(path);
  if (path === undefined) for await (const chunk of stream.rest()) await file.appendFile(chunk);
  const deadlineMs = stallMs + Math.ceil((await file.stat()).size / 1000);
  await using worker = new Worker(distPath("parquet.worker.js"), { workerData: file.fd, execArgv: [] });
  // A failure can come while nobody waits for a message.
  const failed = new AbortController();
  worker.on("error", (error) => failed.abort(error));
  for (let row = 1; ; ) {
    const place = `row ${row}`;
    worker.postMessage("next");
    const signal = AbortSignal.any([failed.signal, AbortSignal.timeout(deadlineMs)]);
    const [{ rows, bytes }] = (await once(worker, "message", { signal }).catch(() => {
      const cause = failed.signal.aborted ? messageOf(failed.signal.reason) : "decoding does not end";
      throw new BadFile(`the Parquet file is cut off or damaged (${cause})`, place);
    })) as [ParquetRows];
    if (rows.length === 0) return;
    const found = noRecords();
    if (!readRecord(rows, found)) return yield unknownFormat(place);
    yield { kind: "spans", spans: found.spans, rejected: found.rejected, place, bytes };
    row += rows.length;
  }
}
