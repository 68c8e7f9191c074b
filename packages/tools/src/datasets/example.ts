import { hash } from "node:crypto";
import { isObject } from "@spangate/core";
import { z } from "zod";
import { type JsonObject, storedName, storedObject } from "../records/storable.ts";

export const splitNames = z.array(storedName).max(100);

export const newExample = z.strictObject({
  input: storedObject,
  output: storedObject.optional().describe("The expected output"),
  metadata: storedObject.optional(),
  splits: splitNames.optional(),
});
export type NewExample = z.output<typeof newExample>;

export interface Content {
  readonly input: JsonObject;
  readonly output: JsonObject;
  readonly metadata: JsonObject;
}

export const contentOf = ({ input, output = {}, metadata = {} }: NewExample): Content => ({ input, output, metadata });

const SYNTHETIC_MARK: JsonObject = { synthetic: true, source: "Synthetic Example added via MCP" };

/** The caller's own keys win, and `synthetic: false` among them leaves the example unmarked. */
export function markSynthetic(example: NewExample): NewExample {
  if (example.metadata?.synthetic === false) return example;
  return { ...example, metadata: { ...SYNTHETIC_MARK, ...example.metadata } };
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const members = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${members.sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)}}`;
}

/**
 * Equal for exact duplicates within one dataset. It leaves out the synthetic mark, which is ours and not the caller's,
 * and holds the dataset's id, so that one index probe finds a duplicate however many datasets share the example.
 */
export function fingerprintOf(datasetId: number, { input, output, metadata }: Content): string {
  const own = Object.entries(metadata).filter(([key, value]) => SYNTHETIC_MARK[key] !== value);
  return hash("sha256", canonicalJson([datasetId, input, output, Object.fromEntries(own)]), "base64url").slice(0, 22);
}
