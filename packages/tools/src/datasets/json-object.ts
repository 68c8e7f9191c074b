import { parseExactly } from "@spangate/core";

/** The object that the text holds, if it is one. */
export function jsonObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  try {
    return parseExactly(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}
