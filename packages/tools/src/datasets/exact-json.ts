/** Like `JSON.parse`, but a number that a double cannot hold, such as a 64-bit id, stays its digits as a string. */
export function parseExactly(text: string): unknown {
  if (!/\d{16}|\d[eE]\+?\d{3}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source = "" }: { source?: string } = {}) => {
    if (typeof value !== "number") return value;
    return (/^-?\d+$/.test(source) ? Number.isSafeInteger(value) : Number.isFinite(value)) ? value : source;
  });
}

/** The object that the text holds, if it is one. */
export function jsonObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  try {
    return parseExactly(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}
