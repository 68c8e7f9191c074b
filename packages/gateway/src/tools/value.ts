import type { CallToolResult } from "@modelcontextprotocol/client";

/** An id past 2^53 would silently become another id, so it stays text. */
function keepLongIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
    ? context?.source
    : value;
}

/** The text's JSON value, else the text. A bare number such as version 1.10 stays text unless it reads back the same. */
export function parseText(text: string): unknown {
  if (!/^\s*[[{"\dtfn-]/.test(text)) return text;
  try {
    const value: unknown = /\d{16}/.test(text) ? JSON.parse(text, keepLongIntegers) : JSON.parse(text);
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
