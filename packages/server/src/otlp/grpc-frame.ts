import { ToolError } from "@spangate/core";

/** A flag for compression, then the length. */
const prefixBytes = 5;

export interface GrpcFrame {
  readonly compressed: boolean;
  readonly length: number;
  readonly body: AsyncIterable<Uint8Array>;
}

/** Reads the prefix of a call's one message, so that a message that is too large is refused before it arrives. */
export async function readGrpcFrame(chunks: AsyncIterableIterator<Buffer>): Promise<GrpcFrame> {
  let head: Buffer = Buffer.alloc(0);
  while (head.length < prefixBytes) {
    const next = await chunks.next().catch(() => ({ done: true }) as const);
    if (next.done) throw notOneMessage();
    head = Buffer.concat([head, next.value]);
  }
  const length = head.readUInt32BE(1);
  async function* body(): AsyncGenerator<Uint8Array> {
    let received = head.length - prefixBytes;
    yield head.subarray(prefixBytes);
    for await (const chunk of chunks) {
      received += chunk.length;
      yield chunk;
    }
    if (received !== length) throw notOneMessage();
  }
  return { compressed: head[0] === 1, length, body: body() };
}

export function grpcFrame(message: Buffer): Buffer {
  const prefix = Buffer.alloc(prefixBytes);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

function notOneMessage(): ToolError {
  return new ToolError("invalid_input", "The call does not hold exactly one whole gRPC message.");
}
