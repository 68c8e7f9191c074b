export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Like `JSON.parse`, but a number that a double cannot hold, such as a 64-bit id, stays its digits as a string. */
export function parseExactly(text: string): unknown {
  if (!/\d{16}|\d[eE]\+?\d{3}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) => {
    if (typeof value !== "number") return value;
    return (/^-?\d+$/.test(source) ? Number.isSafeInteger(value) : Number.isFinite(value)) ? value : source;
  });
}
