export { decodeOtlp } from "./decode-otlp.ts";
export type { DecodedSpans, OtlpEncoding } from "./decoded.ts";
export { encodeOtlp } from "./encode-otlp.ts";
export { encodeOtlpReply, encodeOtlpStatus, type PartialSuccess } from "./otlp-replies.ts";
