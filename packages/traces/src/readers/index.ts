export { decodeOtlp } from "./decode-otlp.ts";
export type { DecodedSpans, OtlpEncoding } from "./decoded.ts";
export { encodeOtlp } from "./encode-otlp.ts";
