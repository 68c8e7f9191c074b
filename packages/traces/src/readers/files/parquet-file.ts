import { type FileHandle, open } from "node:fs/promises";
import { brotliDecompressSync, gunzipSync, zstdDecompressSync } from "node:zlib";
import { messageOf } from "@spangate/core";
import { type Compressors, type ParquetParsers, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { noRecords, readRecord } from "../records/record.ts";
import { BadFile, type ByteStream } from "./byte-stream.ts";
import { type Finding, unknownFormat } from "./finding.ts";
import { readAt, scratchFile } from "./scratch.ts";

const compressors: Compressors = {
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length || 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length || 1 }),
  ZSTD: (bytes, length) => zstdDecompressSync(bytes, { maxOutputLength: length || 1 }),
};

/** The default is a `Date`, which drops the microseconds. */
const parsers: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (ms) => ms * 1_000_000n,
  timestampFromMicroseconds: (us) => us * 1000n,
  timestampFromNanoseconds: (ns) => ns,
};

const rowsAtOnce = 500;

/** Parquet's index is at its end, so what is not a plain file at `path` is first copied to one. */
export async function* readParquetFile(stream: ByteStream, path: string | undefined): AsyncGenerator<Finding> {
  await using file = path === undefined ? await scratchFile() : await open(path);
  if (path === undefined) for await (const chunk of stream.rest()) await file.appendFile(chunk);
  let row = 1;
  for await (const { rows, rowBytes } of rowGroups(file)) {
    while (rows.length > 0) {
      const some = rows.splice(0, rowsAtOnce);
      const found = noRecords();
      if (!readRecord(some, found)) return yield unknownFormat(`row ${row}`);
      yield {
        kind: "spans",
        spans: found.spans,
        rejected: found.rejected,
        place: `row ${row}`,
        bytes: some.length * rowBytes,
      };
      row += some.length;
    }
  }
}

async function* rowGroups(handle: FileHandle): AsyncGenerator<{ rows: unknown[]; rowBytes: number }> {
  const { size } = await handle.stat();
  const slice = async (start: number, end = size): Promise<ArrayBuffer> =>
    (await readAt(handle, start, Math.min(end, size) - start)).buffer;
  const file = { byteLength: size, slice };
  let rowStart = 0;
  try {
    const metadata = await parquetMetadataAsync(file);
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      const rows = await parquetReadObjects({ file, metadata, rowStart, rowEnd, compressors, parsers });
      yield { rows, rowBytes: Number(group.total_byte_size) / rows.length };
      rowStart = rowEnd;
    }
  } catch (error) {
    throw new BadFile(`the Parquet file is cut off or damaged (${messageOf(error)})`, `row ${rowStart + 1}`);
  }
}
