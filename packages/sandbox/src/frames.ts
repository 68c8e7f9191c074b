/** What the server and a worker say to each other: a kind, a number and text, which is passed on as it is. */
const kinds = [
  // To the worker.
  "tools",
  "input",
  "start",
  "result",
  "error",
  "timer",
  /** Drops a program that is waiting. It has no answer. */
  "stop",
  // To the server.
  "ready",
  "call",
  "log",
  "notice",
  "wait",
  "value",
  "failure",
  "retire",
] as const;

export type FrameKind = (typeof kinds)[number];

export interface Frame {
  readonly kind: FrameKind;
  readonly id: number;
  readonly text: string;
}

/** The text's length in bytes, the id and the kind. */
const HEADER_BYTES = 9;

export function encodeFrame(kind: FrameKind, id: number, text: string): Buffer {
  const length = Buffer.byteLength(text);
  const frame = Buffer.allocUnsafe(HEADER_BYTES + length);
  frame.writeUInt32LE(length, 0);
  frame.writeUInt32LE(id, 4);
  frame[8] = kinds.indexOf(kind);
  // Text with a byte for each character is ASCII, which needs no encoding.
  frame.write(text, HEADER_BYTES, length === text.length ? "latin1" : "utf8");
  return frame;
}

/**
 * Gives a function that takes bytes as they arrive. It copies what it keeps, so the caller may reuse its buffer. It
 * throws at the header of a frame whose text is longer than `mostBytes`.
 */
export function frameDecoder(onFrame: (frame: Frame) => void, mostBytes = Infinity): (chunk: Buffer) => void {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let neededBytes = 0;
  return (chunk) => {
    if (heldBytes + chunk.length < neededBytes) {
      held.push(Buffer.from(chunk));
      heldBytes += chunk.length;
      return;
    }
    const bytes = heldBytes === 0 ? chunk : Buffer.concat([...held, chunk]);
    let start = 0;
    for (;;) {
      const left = bytes.length - start;
      neededBytes = HEADER_BYTES + (left < HEADER_BYTES ? 0 : bytes.readUInt32LE(start));
      if (neededBytes > HEADER_BYTES + mostBytes) throw new RangeError(OUT_OF_MEMORY);
      if (left < neededBytes) break;
      const kind = kinds[bytes.readUInt8(start + 8)];
      if (!kind) throw new TypeError("A frame is of no known kind.");
      const text = bytes.toString("utf8", start + HEADER_BYTES, start + neededBytes);
      onFrame({ kind, id: bytes.readUInt32LE(start + 4), text });
      start += neededBytes;
    }
    heldBytes = bytes.length - start;
    held = heldBytes === 0 ? [] : [Buffer.from(bytes.subarray(start))];
  };
}

/** A worker that ends itself for its memory writes this on stderr first. */
export const OUT_OF_MEMORY = "spangate: out of memory";
