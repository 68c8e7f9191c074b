import { pipeline, type Transform } from "node:stream";
import { createGunzip, createZstdDecompress } from "node:zlib";
import { messageOf } from "@spangate/core";
import { BadFile, ByteStream, type ReadLimits } from "./byte-stream.ts";
import { type Finding, unknownFormat } from "./finding.ts";
import { type ParquetReading, readParquetFile } from "./parquet-file.ts";
import { readFramedProtobufFile, readProtobufFile } from "./protobuf-file.ts";
import { readTextFile } from "./text-file.ts";

export interface Reading extends ReadLimits, ParquetReading {
  readonly inflated?: boolean;
}

interface Format {
  /** Tested on the first bytes, as hex with a space after each. */
  readonly signature: RegExp;
  read(stream: ByteStream, reading: Reading): AsyncIterable<Finding> | Iterable<Finding>;
}

const refuse =
  (message: string): Format["read"] =>
  () => [{ kind: "unknown", message, place: "byte 0" }];

/** The first that matches reads the file. With none, it is text. */
const formats: readonly Format[] = [
  { signature: /^1f 8b /, read: (stream, reading) => inflate(stream, reading, createGunzip) },
  { signature: /^28 b5 2f fd /, read: (stream, reading) => inflate(stream, reading, createZstdDecompress) },
  { signature: /^50 41 52 31 /, read: readParquetFile },
  // A request starts with the byte of a line break, but its spans cannot go without the tag 0x12, which text lacks.
  { signature: /^0a (.. )*?12 /, read: readProtobufFile },
  { signature: /^0[0-8] .. .. .. 0a /, read: readFramedProtobufFile },
  { signature: /^(ff fe|fe ff) /, read: refuse("the text is UTF-16; save the file as UTF-8") },
  {
    signature: /^(50 4b 03 04|(.. ){257}75 73 74 61 72) /,
    read: refuse("an archive; unpack it and import the folder"),
  },
  { signature: /^53 51 4c 69 74 65 20 /, read: refuse("a SQLite database, not a trace file") },
  { signature: /^(?!(ef bb bf )?((20|09|0a|0d) )*(7b|5b) )(.. )*?00 /, read: () => [unknownFormat("byte 0")] },
];

const signatureBytes = 1024;

/** Reads a trace file of any format, told by its content. A fault in the file is a finding, and never thrown. */
export async function* readFile(chunks: AsyncIterable<Uint8Array>, reading: Reading): AsyncGenerator<Finding> {
  await using stream = new ByteStream(chunks);
  await stream.fill(signatureBytes);
  const head = stream.bytes.toString("hex", 0, signatureBytes).replace(/../g, "$& ");
  const read = formats.find(({ signature }) => signature.test(head))?.read ?? readTextFile;
  try {
    if (head !== "") yield* read(stream, reading);
    else if (!stream.failure) yield { kind: "unknown", message: "the file is empty" };
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    if (!stream.failure) yield { kind: "problem", message: error.message, place: error.place };
  }
  if (stream.failure) {
    const what = reading.inflated ? "the compressed data is cut off or damaged" : "cannot be read";
    const place = `byte ${stream.offset + stream.bytes.length}${reading.inflated ? " after inflating" : ""}`;
    yield { kind: "problem", message: `${what} (${messageOf(stream.failure)})`, place };
  }
}

function inflate(
  stream: ByteStream,
  reading: Reading,
  create: (options: { chunkSize: number }) => Transform,
): AsyncIterable<Finding> {
  if (reading.inflated) throw new BadFile("compressed twice; inflate it once and import the result", "byte 0");
  // A failure also destroys the last stream, whose reader reports it.
  const inflated = pipeline(stream.rest(), create({ chunkSize: 256 * 1024 }), () => {});
  return readFile(inflated, { ...reading, path: undefined, inflated: true });
}
