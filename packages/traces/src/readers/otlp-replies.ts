import protobuf from "protobufjs/minimal.js";
import type { OtlpEncoding } from "./decoded.ts";
import { tags } from "./otlp-tags.ts";

const rejectedFields = { traces: "rejectedSpans", logs: "rejectedLogRecords", metrics: "rejectedDataPoints" } as const;
export type OtlpSignal = keyof typeof rejectedFields;

export interface PartialSuccess {
  readonly signal: OtlpSignal;
  readonly rejected: number;
  readonly errorMessage: string;
}

/** The reply to an export, which is empty for a full success. */
export function encodeOtlpReply(partial: PartialSuccess | undefined, encoding: OtlpEncoding): Buffer<ArrayBuffer> {
  if (encoding === "json") {
    const partialSuccess = partial && {
      [rejectedFields[partial.signal]]: String(partial.rejected),
      errorMessage: partial.errorMessage,
    };
    return Buffer.from(JSON.stringify({ partialSuccess }));
  }
  if (!partial) return Buffer.alloc(0);
  const writer = protobuf.Writer.create().uint32(tags.reply.partialSuccess).fork();
  writer.uint32(tags.partialSuccess.rejected).uint32(partial.rejected);
  return Buffer.from(writer.uint32(tags.partialSuccess.message).string(partial.errorMessage).ldelim().finish());
}

/** A `google.rpc.Status`, the body of every OTLP failure. */
export function encodeOtlpStatus(code: number, message: string, encoding: OtlpEncoding): Buffer<ArrayBuffer> {
  if (encoding === "json") return Buffer.from(JSON.stringify({ code, message }));
  const writer = protobuf.Writer.create().uint32(tags.rpcStatus.code).uint32(code);
  return Buffer.from(writer.uint32(tags.rpcStatus.message).string(message).finish());
}
