import { type JsonObject, listOf, objectOf } from "../json.ts";
import { scopeKeys, scopeSpansKeys } from "../otlp-json.ts";
import { envelopeKeys } from "../records/record.ts";
import { BadFile, type ByteStream, type ReadLimits, tooLarge } from "./byte-stream.ts";
import { byte, parseValue, valueEnd } from "./json-syntax.ts";
import { Backlog } from "./scratch.ts";

/** Deeper than any envelope around spans. */
const maxEnvelopes = 12;

/**
 * Splits the next JSON value, of any size, into small values of the same shape. Each holds some of the spans inside
 * a copy of their envelope, so the readers of formats know nothing of streaming. `path` is the keys that lead here.
 */
export async function* jsonPieces(
  stream: ByteStream,
  limits: ReadLimits,
  path: readonly string[] = [],
): AsyncGenerator<unknown> {
  const end = await stream.search(valueEnd, limits.windowBytes);
  if (end !== -1) yield takeValue(stream, end);
  else yield* largeValue(stream, limits, path);
}

async function* largeValue(stream: ByteStream, limits: ReadLimits, path: readonly string[]): AsyncGenerator<unknown> {
  const first = path.length < maxEnvelopes ? stream.bytes[0] : undefined;
  if (first === byte.openArray) yield* arrayPieces(stream, limits, path);
  else if (first === byte.openObject) yield* objectPieces(stream, limits, path);
  else yield await wholeValue(stream, limits, stream.offset);
}

async function* arrayPieces(
  stream: ByteStream,
  limits: ReadLimits,
  path: readonly string[],
): AsyncGenerator<unknown[]> {
  let items: unknown[] = [];
  let start = stream.offset;
  try {
    for await (const _ of entries(stream, byte.closeArray)) {
      for await (const piece of jsonPieces(stream, limits, [...path, "[]"])) {
        items.push(piece);
        // A piece that comes from a backlog does not move the stream, and is full already.
        if (stream.offset > start && stream.offset - start < limits.windowBytes / 4) continue;
        yield items;
        items = [];
        start = stream.offset;
      }
    }
  } catch (error) {
    if (items.length > 0) yield items;
    throw error;
  }
  yield items;
}

async function* objectPieces(
  stream: ByteStream,
  limits: ReadLimits,
  path: readonly string[],
): AsyncGenerator<JsonObject> {
  await using backlog = new Backlog<JsonObject>();
  const envelope: JsonObject = Object.create(null);
  let heldBytes = 0;
  let split = false;
  for await (const _ of entries(stream, byte.closeObject)) {
    const start = stream.offset;
    const key = await wholeValue(stream, limits, start - heldBytes);
    if (typeof key !== "string" || (await nextByte(stream)) !== byte.colon) throw invalid(stream, "a key and a colon");
    stream.take(1);
    const first = await nextByte(stream);
    if (envelopeKeys.has(key) && (first === byte.openArray || first === byte.openObject)) {
      split = true;
      for await (const piece of jsonPieces(stream, limits, [...path, key])) {
        const needs = contextKeys(key, piece, path);
        if (needs.length === 0 || needs.some((name) => name in envelope)) yield { ...envelope, [key]: piece };
        else await backlog.add({ [key]: piece });
      }
    } else {
      envelope[key] = await wholeValue(stream, limits, start - heldBytes);
      heldBytes += stream.offset - start;
    }
  }
  for await (const piece of backlog.pieces()) yield { ...envelope, ...piece };
  if (!split) yield envelope;
}

/** The sibling keys of which these spans need one. JSON lets it come after them, and Jaeger's always does. */
function contextKeys(key: string, piece: unknown, path: readonly string[]): readonly string[] {
  if (scopeSpansKeys.includes(key)) return ["resource"];
  if (key !== "spans") return [];
  if (scopeSpansKeys.includes(path.at(-2) ?? "")) return scopeKeys;
  return listOf(piece).some((span) => objectOf(span).processID) ? ["processes"] : [];
}

/** Stops at the start of each entry of the array or object, which the caller then takes. */
async function* entries(stream: ByteStream, close: number): AsyncGenerator<void> {
  stream.take(1);
  while ((await nextByte(stream)) !== close) {
    yield;
    const next = await nextByte(stream);
    if (next === byte.comma) stream.take(1);
    else if (next !== close) throw invalid(stream, `a comma or ${String.fromCharCode(close)}`);
  }
  stream.take(1);
}

/** Everything since `heldFrom` counts against the limit. */
async function wholeValue(stream: ByteStream, limits: ReadLimits, heldFrom: number): Promise<unknown> {
  const most = Math.max(0, limits.maxBytes - (stream.offset - heldFrom));
  const end = await stream.search(valueEnd, most);
  if (end !== -1) return takeValue(stream, end);
  throw stream.bytes.length < most ? cutOff(stream) : tooLarge(limits, `line ${stream.line}`);
}

function takeValue(stream: ByteStream, end: number): unknown {
  const { line } = stream;
  return parseValue(stream.takeText(end), line);
}

/** Passes white space, and says whether anything follows. */
export async function skipSpace(stream: ByteStream): Promise<boolean> {
  while (await stream.fill(1)) {
    const first = stream.bytes.findIndex((next) => next > byte.space);
    stream.takeText(first === -1 ? stream.bytes.length : first);
    if (first !== -1) return true;
  }
  return false;
}

async function nextByte(stream: ByteStream): Promise<number | undefined> {
  if (!(await skipSpace(stream))) throw cutOff(stream);
  return stream.bytes[0];
}

function invalid(stream: ByteStream, expected: string): BadFile {
  return new BadFile(`not valid JSON (expected ${expected})`, `line ${stream.line}`);
}

function cutOff(stream: ByteStream): BadFile {
  stream.takeText(stream.bytes.length);
  return new BadFile(`cut off: the file ends at byte ${stream.offset}, inside a JSON value`, `line ${stream.line}`);
}
