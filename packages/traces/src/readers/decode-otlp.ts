import { isObject, messageOf, ToolError } from "@spangate/core";
import { BadSpan, type DecodedSpans, noSpans, type OtlpEncoding } from "./decoded.ts";
import { parseJson } from "./json.ts";
import { readJsonRequest } from "./otlp-json.ts";
import { readProtobufRequest } from "./otlp-protobuf.ts";

/** Decodes one OTLP trace request. A bad span is counted and the rest kept; a broken request is `invalid_input`. */
export function decodeOtlp(bytes: Uint8Array, encoding: OtlpEncoding): DecodedSpans {
  const decoded = noSpans();
  try {
    if (encoding === "protobuf")
      readProtobufRequest(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), decoded);
    else if (bytes.length > 0) {
      const request = parseJson(new TextDecoder().decode(bytes));
      if (!isObject(request)) throw new BadSpan("it is not an object");
      readJsonRequest(request, decoded);
    }
  } catch (error) {
    throw new ToolError(
      "invalid_input",
      `Not an OTLP trace request in ${encoding === "json" ? "JSON" : "protobuf"}: ${error instanceof BadSpan ? error.reason : messageOf(error)}.`,
      "Send a whole ExportTraceServiceRequest, with the Content-Type and Content-Encoding that it has.",
    );
  }
  return decoded;
}
