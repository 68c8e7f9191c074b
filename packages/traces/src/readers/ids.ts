/** Fails every check of length, and is not taken for the zero id that means "none". */
const unreadable = "?";

/** An OTLP id as lower-case hex. Some senders write base64, which has another length. */
export function otlpId(value: unknown, bytes: 8 | 16): string {
  if (value === undefined || value === null || value === "") return "";
  if (typeof value !== "string") return unreadable;
  if (value.length === bytes * 2 && /^[\da-f]+$/i.test(value)) return value.toLowerCase();
  const base64 = bytes === 8 ? /^[\w+/-]{11}=?$/ : /^[\w+/-]{22}(==)?$/;
  return base64.test(value) ? Buffer.from(value, "base64").toString("hex") : unreadable;
}

/** An id as SDKs and backends dump it: also an integer, a UUID, or hex with `0x` or without its leading zeros. */
export function dumpedId(value: unknown, bytes: 8 | 16): string {
  const isInteger = typeof value === "bigint" || Number.isSafeInteger(value);
  const text = isInteger ? (value as bigint | number).toString(16) : value;
  if (typeof text !== "string") return otlpId(text, bytes);
  const hex = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)
    ? text.replaceAll("-", "")
    : text.replace(/^0x/, "");
  return otlpId(/^[\da-f]+$/i.test(hex) ? hex.padStart(bytes * 2, "0") : text, bytes);
}
