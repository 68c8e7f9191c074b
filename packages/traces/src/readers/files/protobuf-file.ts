import { messageOf } from "@spangate/core";
import protobuf from "protobufjs/minimal.js";
import { BadSpan, noSpans } from "../decoded.ts";
import { readProtobufRequest } from "../otlp-protobuf.ts";
import { tags } from "../otlp-tags.ts";
import { BadFile, type ByteStream, type ReadLimits, tooLarge } from "./byte-stream.ts";
import type { Finding } from "./finding.ts";
import { Backlog } from "./scratch.ts";

/** One request, or several end to end, which protobuf reads as one. */
export function readProtobufFile(stream: ByteStream, limits: ReadLimits): AsyncGenerator<Finding> {
  return readRequest(stream, Number.POSITIVE_INFINITY, limits);
}

/** Requests that each follow their length, as the collector's file exporter writes them. */
export async function* readFramedProtobufFile(stream: ByteStream, limits: ReadLimits): AsyncGenerator<Finding> {
  while (await stream.fill(1)) {
    if (!(await stream.fill(4))) throw cutOff(stream);
    const length = stream.take(4).readUInt32BE();
    yield* readRequest(stream, stream.offset + length, limits);
  }
}

async function* readRequest(stream: ByteStream, end: number, limits: ReadLimits): AsyncGenerator<Finding> {
  let place = `byte ${stream.offset}`;
  for await (const request of pieces(stream, end, "request", limits)) {
    const decoded = noSpans();
    let fault: string | undefined;
    try {
      readProtobufRequest(request, decoded);
    } catch (error) {
      fault = error instanceof BadSpan ? error.reason : messageOf(error);
    }
    yield { kind: "spans", ...decoded, place, bytes: request.length };
    if (fault) yield { kind: "problem", place, message: `not valid OTLP protobuf (${fault})` };
    place = `byte ${stream.offset}`;
  }
}

type Level = "request" | "resource" | "scope";

/** Splits a message of any size into small, valid messages of its type, each with the resource or scope repeated. */
async function* pieces(stream: ByteStream, end: number, level: Level, limits: ReadLimits): AsyncGenerator<Buffer> {
  await using backlog = new Backlog<Buffer>();
  let origin: Buffer | undefined = level === "request" ? Buffer.alloc(0) : undefined;
  for await (const { isOrigin, bytes } of fields(stream, end, level, limits)) {
    if (isOrigin) origin = Buffer.from(bytes);
    else if (origin) yield Buffer.concat([origin, bytes]);
    else await backlog.add(bytes);
  }
  for await (const bytes of backlog.pieces()) yield origin ? Buffer.concat([origin, bytes]) : bytes;
}

async function* fields(
  stream: ByteStream,
  end: number,
  level: Level,
  limits: ReadLimits,
): AsyncGenerator<{ isOrigin: boolean; bytes: Buffer }> {
  const isOrigin = (tag: number): boolean => level !== "request" && tag === tags.group.origin;
  while (stream.offset < end) {
    await stream.fill(maxHeaderBytes);
    if (stream.bytes.length === 0 && end === Number.POSITIVE_INFINITY) return;
    const field = fieldAt(stream.bytes, 0);
    if (!field && stream.bytes.length < maxHeaderBytes) throw cutOff(stream);
    if (!field || stream.offset + field.end > end)
      throw new BadFile("not valid OTLP protobuf", `byte ${stream.offset}`);
    const inner = innerLevel(level, field.tag);
    if (inner && field.end > limits.windowBytes) {
      const innerEnd = stream.offset + field.end;
      stream.take(field.start);
      for await (const piece of pieces(stream, innerEnd, inner, limits)) {
        yield { isOrigin: false, bytes: protobuf.Writer.create().uint32(field.tag).bytes(piece).finish() as Buffer };
      }
      continue;
    }
    if (field.end > limits.maxBytes) throw tooLarge(limits, `byte ${stream.offset}`);
    if (!(await stream.fill(field.end))) throw cutOff(stream);
    // Fields that are already at hand go along, so that a resource is not decoded again for each span.
    const most = Math.min(stream.bytes.length, end - stream.offset, limits.windowBytes);
    let length = field.end;
    while (!isOrigin(field.tag)) {
      const next = fieldAt(stream.bytes, length);
      if (!next || next.end > most || isOrigin(next.tag)) break;
      length = next.end;
    }
    yield { isOrigin: isOrigin(field.tag), bytes: stream.take(length) };
  }
}

function innerLevel(level: Level, tag: number): Level | undefined {
  if (level === "request" && tag === tags.request.resourceSpans) return "resource";
  return level === "resource" && (tag === tags.group.members || tag === tags.group.librarySpans) ? "scope" : undefined;
}

/** A tag and the longest varint. */
const maxHeaderBytes = 15;

/** The tag of the field at `position` and the bounds of its content, which need not be at hand yet. */
function fieldAt(bytes: Buffer, position: number): { tag: number; start: number; end: number } | undefined {
  const reader = protobuf.Reader.create(bytes);
  reader.pos = position;
  try {
    const tag = reader.uint32();
    if (tag < 8) return undefined;
    if ((tag & 7) !== 2) return { tag, start: reader.pos, end: reader.skipType(tag & 7).pos };
    const length = reader.uint32();
    return { tag, start: reader.pos, end: reader.pos + length };
  } catch {
    return undefined;
  }
}

function cutOff(stream: ByteStream): BadFile {
  return new BadFile(
    `cut off: the file ends at byte ${stream.offset + stream.bytes.length}, inside a message`,
    `byte ${stream.offset}`,
  );
}
