import type { AttributeValue } from "../span.ts";

/** Well inside the nesting that SQLite's JSON functions and `JSON.stringify` accept. */
const MOST_DEPTH = 200;

/** TypeScript's library does not declare these yet. */
export const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): boolean;
};

/** Thrown for a span that cannot be stored. The message is the reason that its sender gets. */
export class UnstorableSpan extends Error {}

/** PostgreSQL stores neither NUL nor half a surrogate pair, so both backends get U+FFFD in their place. */
export function storableText(text: string): string {
  return (text.includes("\0") ? text.replaceAll("\0", "\uFFFD") : text).toWellFormed();
}

/** A value that `JSON.stringify` writes without loss and that both backends accept. */
export function storableValue(value: AttributeValue | undefined, depth = 0): unknown {
  if (typeof value === "string") return storableText(value);
  if (typeof value === "bigint") return rawJSON(String(value));
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value ?? null;
  if (depth === MOST_DEPTH) throw new UnstorableSpan(`an attribute is nested more than ${MOST_DEPTH} levels deep`);
  if (Array.isArray(value)) return value.map((item) => storableValue(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [storableText(key), storableValue(item, depth + 1)]),
  );
}

const keepDigits = (_key: string, value: unknown, context?: { source?: string }): unknown =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
    ? BigInt(context?.source ?? "")
    : value;

/** The object or array that a text spells, made storable. Any other value comes back as it is. */
export function parsedIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return storableValue(JSON.parse(value, /\d{16}/.test(value) ? keepDigits : undefined));
  } catch {
    return value;
  }
}
