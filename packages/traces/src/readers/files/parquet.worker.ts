import { once } from "node:events";
import { fstatSync, readSync } from "node:fs";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { brotliDecompressSync, gunzipSync, zstdDecompressSync } from "node:zlib";
import { type Compressors, type ParquetParsers, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import type { ParquetRows } from "./parquet-file.ts";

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
const port = parentPort as MessagePort;
const descriptor: number = workerData;
const { size } = fstatSync(descriptor);

function slice(start: number, end = size): ArrayBuffer {
  const bytes = new Uint8Array(Math.min(end, size) - start);
  readSync(descriptor, bytes, { position: start });
  return bytes.buffer;
}

const file = { byteLength: size, slice };
const metadata = await parquetMetadataAsync(file);
let rowStart = 0;
for (const group of metadata.row_groups) {
  const rowEnd = rowStart + Number(group.num_rows);
  const all = await parquetReadObjects({ file, metadata, rowStart, rowEnd, compressors, parsers });
  const rowBytes = Number(group.total_byte_size) / all.length;
  for (let at = 0; at < all.length; at += rowsAtOnce) {
    const rows = all.slice(at, at + rowsAtOnce);
    await send({ rows, bytes: rows.length * rowBytes });
  }
  rowStart = rowEnd;
}
await send({ rows: [], bytes: 0 });

/** Waits to be asked, so that rows never pile up on the other side. */
async function send(message: ParquetRows): Promise<void> {
  await once(port, "message");
  port.postMessage(message);
}
