import protobuf from "protobufjs/minimal.js";
import type { OtlpEncoding } from "./decoded.ts";
import { tags } from "./otlp-tags.ts";

export interface PartialSuccess {
  readonly rejectedSpans: number;
  readonly errorMessage: string;
}

/** The reply to an export, which is empty for a full success. With no rejected spans it suits every signal. */
export function encodeOtlpReply(partial: PartialSuccess | undefined, encoding: OtlpEncoding): Buffer<ArrayBuffer> {
  if (encoding === "json") {
    const rejectedSpans = partial?.rejectedSpans ? String(partial.rejectedSpans) : undefined;
    return Buffer.from(JSON.stringify({ partialSuccess: partial && { ...partial, rejectedSpans } }));
  }
  if (!partial) return Buffer.alloc(0);
  const writer = protobuf.Writer.create().uint32(tags.reply.partialSuccess).fork();
  writer.uint32(tags.partialSuccess.rejected).uint32(partial.rejectedSpans);
  return Buffer.from(writer.uint32(tags.partialSuccess.message).string(partial.errorMessage).ldelim().finish());
}

/** A `google.rpc.Status`, the body of every OTLP failure. */
export function encodeOtlpStatus(code: number, message: string, encoding: OtlpEncoding): Buffer<ArrayBuffer> {
  if (encoding === "json") return Buffer.from(JSON.stringify({ code, message }));
  const writer = protobuf.Writer.create().uint32(tags.rpcStatus.code).uint32(code);
  return Buffer.from(writer.uint32(tags.rpcStatus.message).string(message).finish());
}
