import { isObject } from "@spangate/core";
import { z } from "zod";

export type JsonObject = Record<string, unknown>;

const MOST_DEPTH = 200;

/** Why a value cannot be stored as it is. PostgreSQL sets the rule, and SQLite follows so that both hold the same. */
export function storageFault(value: unknown, depth = 0): string | undefined {
  if (typeof value === "string") {
    if (value.includes("\0")) return "It holds a NUL character, which cannot be stored";
    return value.isWellFormed() ? undefined : "It holds half of a surrogate pair; mend it with toWellFormed()";
  }
  if (typeof value !== "object" || value === null) return undefined;
  if (depth >= MOST_DEPTH) return `It nests more than ${MOST_DEPTH} deep`;
  for (const [key, item] of Object.entries(value)) {
    const fault = storageFault(key) ?? storageFault(item, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}

export function storable<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.check(({ value, issues }) => {
    const message = storageFault(value);
    if (message) issues.push({ code: "custom", message, input: value });
  });
}

export const storedText = storable(z.string());

export const storedName = storedText.max(256).refine((name) => name.trim() !== "", "It is empty");

// z.record would copy every object, and drop a key named __proto__ on the way.
export const storedObject = storable(z.custom<JsonObject>(isObject, "Expected an object")).meta({
  type: "object",
  additionalProperties: {},
});
