import { isUtf8 } from "node:buffer";
import type { Transform } from "node:stream";
import { createGunzip, createInflate, createZstdDecompress } from "node:zlib";
import { type Caller, type Limits, messageOf, ToolError } from "@spangate/core";
import {
  countOtlpRecords,
  type Ingest,
  type OtlpEncoding,
  type OtlpSignal,
  type PartialSuccess,
  type WriteResult,
} from "@spangate/traces";

export const signals = ["traces", "logs", "metrics"] as const satisfies OtlpSignal[];

/** Logs and metrics are counted on the thread that serves requests. This is gRPC's usual bound on a message. */
const MOST_COUNTED_BYTES = 4 * 1024 * 1024;

const inflaters = { gzip: createGunzip, deflate: createInflate, zstd: createZstdDecompress } satisfies Record<
  string,
  () => Transform
>;

export type Compression = keyof typeof inflaters | "identity";
export const compressions = ["identity", ...Object.keys(inflaters)] as Compression[];

export function compressionOf(header: string | undefined): Compression | undefined {
  const name = header?.trim().toLowerCase() || "identity";
  return compressions.find((known) => known === (name === "x-gzip" ? "gzip" : name));
}

/** One export, the same over HTTP and gRPC. */
export interface Export {
  readonly signal: OtlpSignal;
  readonly encoding: OtlpEncoding;
  readonly compression: Compression;
  readonly body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** The size that the sender announced, if it did. */
  readonly length: number;
  readonly projectHeader: string | undefined;
  readonly caller: Caller;
}

export type Receive = (request: Export) => Promise<PartialSuccess | undefined>;

/** Takes exports, and resolves once their spans are committed. */
export function createReceiver(ingest: Pick<Ingest, "otlp">, limits: Limits): Receive {
  // The ingest queue counts only whole requests, and many senders at once could fill memory before they get there.
  let arrivingBytes = 0;

  async function gather(chunks: Export["body"]): Promise<Buffer> {
    const parts: Uint8Array[] = [];
    let size = 0;
    try {
      for await (const chunk of chunks) {
        parts.push(chunk);
        size += chunk.length;
        arrivingBytes += chunk.length;
        if (size > limits.otlpBytes) throw tooLarge(limits);
        if (arrivingBytes > Math.max(limits.ingestQueueBytes, limits.otlpBytes)) {
          throw new ToolError(
            "unavailable",
            "More spans are arriving at once than limits.ingestQueueBytes allows.",
            "Send them again shortly.",
          );
        }
      }
      return Buffer.concat(parts);
    } finally {
      arrivingBytes -= size;
    }
  }

  async function readBody({ body, compression }: Export): Promise<Buffer> {
    const sent = await gather(body).catch(refuse("The request's body ended early"));
    if (compression === "identity" || sent.length === 0) return sent;
    return gather(inflaters[compression]({ chunkSize: 256 * 1024 }).end(sent)).catch(
      refuse(`The body is not valid ${compression}`),
    );
  }

  return async (request) => {
    const { signal, encoding, caller } = request;
    if (request.length > limits.otlpBytes) throw tooLarge(limits);
    const bytes = await readBody(request);
    if (signal !== "traces") {
      const errorMessage = `Spangate keeps traces only: ${signal} are not stored.`;
      if (bytes.length > MOST_COUNTED_BYTES) throw new ToolError("limit", errorMessage);
      return { signal, rejected: countOtlpRecords(bytes, signal, encoding), errorMessage };
    }
    // Returning without waiting lets go of the body, of which the ingest has its own copy.
    return ingest.otlp({ bytes, encoding, project: projectOf(request.projectHeader), caller }).then(partialSuccessOf);
  };
}

function partialSuccessOf({ rejected }: WriteResult): PartialSuccess | undefined {
  if (rejected.length === 0) return undefined;
  return {
    signal: "traces",
    rejected: rejected.reduce((sum, { count }) => sum + count, 0),
    errorMessage: rejected.map(({ reason, count }) => `${count} rejected: ${reason}`).join("; "),
  };
}

/** Node reads a header as Latin-1, which is what Python sends. Most other senders write UTF-8. */
function projectOf(header = ""): string | undefined {
  const bytes = Buffer.from(header, "latin1");
  return (isUtf8(bytes) ? bytes.toString() : header).trim() || undefined;
}

function refuse(what: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ToolError ? error : new ToolError("invalid_input", `${what} (${messageOf(error)}).`);
  };
}

function tooLarge(limits: Limits): ToolError {
  return new ToolError(
    "limit",
    `The request is larger than limits.otlpBytes (${limits.otlpBytes}), as sent or after inflating.`,
    "Send smaller batches, with OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or raise the limit.",
  );
}
