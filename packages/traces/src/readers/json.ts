import { isObject } from "@spangate/core";
import { BadSpan } from "./decoded.ts";

export type JsonObject = Record<string, unknown>;

/** May also match inside a string, which costs only time. */
const longInteger = /[:,[]\s*-?\d{16,40}(\.0+)?\s*[,}\]]/;

/** `JSON.parse`, but an integer past 2^53 is a bigint. A reviver is several times slower, so it runs only on need. */
export function parseJson(text: string): unknown {
  return longInteger.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  const digits = /^(-?\d{16,40})(\.0+)?$/.exec(context?.source ?? "")?.[1];
  return digits === undefined ? value : BigInt(digits);
}

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The value under the first of these keys that has one. */
export function firstOf(object: JsonObject, keys: readonly string[]): unknown {
  for (const key of keys) if (object[key] != null) return object[key];
  return undefined;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  return value === undefined || typeof value === "object" ? "" : String(value);
}

/** A whole number in any of the forms that 64-bit integers take in JSON. */
export function integerOf(value: unknown): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "string" && /^-?\d{1,40}$/.test(value)) return BigInt(value);
  return Number.isInteger(value) ? BigInt(value as number) : undefined;
}

/** A repeated field. Anything else in its place is refused, since passing over it would lose data unseen. */
export function list(value: unknown, field: string): unknown[] {
  if (value != null && !Array.isArray(value)) throw new BadSpan(`${field} is not an array`);
  return value ?? [];
}

export function messages(value: unknown, field: string): JsonObject[] {
  const items = list(value, field);
  if (!items.every(isObject)) throw new BadSpan(`an entry of ${field} is not an object`);
  return items;
}
