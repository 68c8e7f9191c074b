export { countOtlpRecords } from "./count-records.ts";
export { decodeOtlp } from "./decode-otlp.ts";
export type { DecodedSpans, OtlpEncoding } from "./decoded.ts";
export { encodeOtlp } from "./encode-otlp.ts";
export { listSources, type Source } from "./files/sources.ts";
export { type ImportCounts, type ImportMessage, type ImportOptions, importTraces } from "./import-traces.ts";
export { encodeOtlpReply, encodeOtlpStatus, type OtlpSignal, type PartialSuccess } from "./otlp-replies.ts";
