import type { CallToolResult } from "@modelcontextprotocol/client";
import { parseExactly } from "@spangate/core";

/** The text's JSON value, else the text. A bare number such as version 1.10 stays text unless it reads back the same. */
function parseText(text: string): unknown {
  if (!/^\s*[[{"\dtfn-]/.test(text)) return text;
  try {
    const value = parseExactly(text);
    return typeof value === "number" && String(value) !== text.trim().replace(/\.0$/, "") ? text : value;
  } catch {
    return text;
  }
}

export function textOf({ content }: CallToolResult): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** What a program gets in place of the envelope. Blocks that are not text, such as images, stay as they are. */
export function unwrap(result: CallToolResult): unknown {
  if (result.structuredContent !== undefined) return result.structuredContent;
  const values = result.content.map((block) => (block.type === "text" ? parseText(block.text) : block));
  if (values.length <= 1) return values[0] ?? null;
  return values.every((value) => typeof value === "string") ? textOf(result) : values;
}
