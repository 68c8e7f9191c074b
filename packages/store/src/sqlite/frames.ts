import type { Failure, Reach } from "../query/engine.ts";

/** The first frame that a query worker is sent. Each later one is a `Statement`. */
export interface WorkerSetup {
  readonly path: string;
  readonly reach: Reach;
  readonly memoryMb: number;
  readonly parentPid: number;
}

export interface WorkerFailure {
  readonly failure: Failure;
  readonly detail: string;
}

export const frameKinds = { request: 0, ready: 1, result: 2, failure: 3 };

/** The body's length, the kind, and the sender's memory in MB, or 0 if it did not measure. */
export const headerBytes = 7;

/** What the watchdog writes to stderr before it kills a worker that has passed its memory. */
export const outOfMemory = "query worker passed its memory limit";

export function encodeFrame(kind: number, body: string, memoryMb = 0): Buffer {
  const length = Buffer.byteLength(body);
  const frame = Buffer.allocUnsafe(headerBytes + length);
  frame.writeUInt32LE(length, 0);
  frame.writeUInt8(kind, 4);
  frame.writeUInt16LE(Math.min(memoryMb, 0xffff), 5);
  frame.write(body, headerBytes);
  return frame;
}

export interface Frame {
  readonly kind: number;
  readonly memoryMb: number;
  readonly body: string;
}

/** Gathers chunks into frames. A side sends a frame only in answer to one, so a chunk never spans two. */
export function frameReader(): (chunk: Buffer) => Frame | undefined {
  let chunks: Buffer[] = [];
  let received = 0;
  let expected = headerBytes;
  return (chunk) => {
    chunks.push(chunk);
    received += chunk.length;
    if (received < expected) return undefined;
    const bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    expected = headerBytes + bytes.readUInt32LE(0);
    if (received < expected) return undefined;
    [chunks, received, expected] = [[], 0, headerBytes];
    return { kind: bytes.readUInt8(4), memoryMb: bytes.readUInt16LE(5), body: bytes.toString("utf8", headerBytes) };
  };
}
