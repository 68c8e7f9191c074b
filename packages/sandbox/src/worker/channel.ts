import { readSync, writeSync } from "node:fs";
import { encodeFrame, type Frame, type FrameKind, frameDecoder } from "../frames.ts";

const READ_BYTES = 256 * 1024;
const BATCH_BYTES = 32 * 1024;

export interface Channel {
  /** Blocks until a frame arrives. A worker whose server is gone exits here. */
  read(): Frame;
  hasUnread(): boolean;
  /** Holds the frame until `flush`, or until enough are held. */
  write(kind: FrameKind, id: number, text: string): void;
  flush(): void;
}

/** The worker has nothing else to do while it waits, and a blocking read wakes sooner than an event loop. */
export function openChannel(): Channel {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  const unread: Frame[] = [];
  const decode = frameDecoder((frame) => unread.push(frame));
  let held: Buffer[] = [];
  let heldBytes = 0;

  function flush(): void {
    const bytes = held.length === 1 ? (held[0] as Buffer) : Buffer.concat(held);
    held = [];
    heldBytes = 0;
    for (let written = 0; written < bytes.length; ) written += uninterrupted(() => writeSync(1, bytes, written));
  }

  return {
    read() {
      while (unread.length === 0) {
        const length = uninterrupted(() => readSync(0, buffer, 0, READ_BYTES, null));
        if (length === 0) die();
        decode(buffer.subarray(0, length));
      }
      return unread.shift() as Frame;
    },
    hasUnread: () => unread.length > 0,
    write(kind, id, text) {
      const frame = encodeFrame(kind, id, text);
      held.push(frame);
      heldBytes += frame.length;
      if (heldBytes > BATCH_BYTES) flush();
    },
    flush,
  };
}

function uninterrupted(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EINTR") die();
    }
  }
}

/** `process.exit` would wait for threads and isolates, and the worker has nothing to save. */
export function die(): void {
  process.kill(process.pid, "SIGKILL");
}
