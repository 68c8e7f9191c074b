import { BadFile, type ByteStream, type ReadLimits } from "./byte-stream.ts";
import { parseInspected } from "./inspected.ts";
import { jsonPieces, skipSpace } from "./json-pieces.ts";
import { byte, parseValue, utf8, valueEnd } from "./json-syntax.ts";

export type TextRecord = { readonly line: number } & (
  | { readonly kind: "value"; readonly value: unknown; readonly multiline: boolean }
  /** A line that is not JSON, such as a program's own output between its spans. */
  | { readonly kind: "text" }
  | { readonly kind: "broken"; readonly fault: BadFile }
);

const headBytes = 256;
const startsJson = /^(\{\s*(["}]|$)|\[[\s[]*([{\]]|$))/;
const startsInspected = /^\{\r?\n +\w+: /;
/** A console exporter's span, straight after output that did not end its line. */
const endsInSpan = /^\{\r?\n +("name"|resource|traceId): /;

/** The values of a text file: one document, JSON Lines, or objects end to end among other output. */
export async function* textRecords(stream: ByteStream, limits: ReadLimits): AsyncGenerator<TextRecord> {
  let inLines = false;
  while (await skipSpace(stream)) {
    await stream.fill(headBytes);
    const { line } = stream;
    const head = stream.bytes.toString("utf8", 0, headBytes);
    // Files that were joined have a byte-order mark at each joint.
    if (head.startsWith("\uFEFF")) stream.take(3);
    else if (head.startsWith(",")) stream.take(1);
    else if (startsJson.test(head)) {
      const record = await lineRecord(stream, limits, inLines);
      inLines = record !== undefined;
      if (record) yield record;
      else yield* documentRecords(stream, limits);
    } else if (startsInspected.test(head)) yield await inspectedRecord(stream, limits);
    else {
      await skipLine(stream);
      yield { kind: "text", line };
    }
  }
}

/** Takes a value that has a line to itself. A broken line costs only that line, as when a writer died and started again. */
async function lineRecord(stream: ByteStream, limits: ReadLimits, inLines: boolean): Promise<TextRecord | undefined> {
  const { line } = stream;
  const end = await stream.search((bytes) => valueEnd(bytes, byte.newline), limits.windowBytes);
  if (end === -1) return undefined;
  await stream.fill(end + headBytes);
  if (stream.bytes[end - 1] === byte.newline) {
    const goesOn = /[[,:]\s*$/.test(stream.bytes.toString("latin1", Math.max(0, end - 8), end));
    const nextIsRecord = /^[\r\n]*\{ ?"/.test(stream.bytes.toString("latin1", end, end + headBytes));
    if (!nextIsRecord || (goesOn && !inLines)) return undefined;
    stream.takeText(end);
    return { kind: "broken", line, fault: new BadFile("cut off: the line ends inside a JSON value", `line ${line}`) };
  }
  try {
    return { kind: "value", line, value: parseValue(stream.takeText(end), line), multiline: false };
  } catch (fault) {
    if (!(fault instanceof BadFile)) throw fault;
    return { kind: "broken", line, fault };
  }
}

async function* documentRecords(stream: ByteStream, limits: ReadLimits): AsyncGenerator<TextRecord> {
  const first = stream.line;
  let line = first;
  for await (const value of jsonPieces(stream, limits)) {
    yield { kind: "value", line, value, multiline: stream.line > first };
    line = stream.line;
  }
}

async function inspectedRecord(stream: ByteStream, limits: ReadLimits): Promise<TextRecord> {
  const { line } = stream;
  const end = await stream.search((bytes) => bytes.indexOf("\n}"), limits.maxBytes);
  if (end === -1) throw new BadFile("cut off: the object that starts here does not end", `line ${line}`);
  const text = utf8(stream.takeText(end + 2), line);
  try {
    return { kind: "value", line, value: parseInspected(text), multiline: true };
  } catch {
    if (!/^ {2}traceId: /m.test(text)) return { kind: "text", line };
    return { kind: "broken", line, fault: new BadFile("this span's console output is garbled", `line ${line}`) };
  }
}

async function skipLine(stream: ByteStream): Promise<void> {
  let end = stream.bytes.indexOf(byte.newline);
  while (end === -1 && !stream.ended) {
    stream.take(stream.bytes.length - 2);
    await stream.fill(headBytes);
    end = stream.bytes.indexOf(byte.newline);
  }
  await stream.fill(end + headBytes);
  const brace = end === -1 ? -1 : stream.bytes.lastIndexOf(byte.openObject, end);
  if (brace > 0 && endsInSpan.test(stream.bytes.toString("latin1", brace, brace + headBytes))) stream.take(brace);
  else stream.takeText(end === -1 ? stream.bytes.length : end + 1);
}
