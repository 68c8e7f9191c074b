import { isUtf8 } from "node:buffer";
import { messageOf } from "@spangate/core";
import { parseJson } from "../json.ts";
import { BadFile } from "./byte-stream.ts";

export const byte = {
  newline: 0x0a,
  space: 0x20,
  quote: 0x22,
  comma: 0x2c,
  colon: 0x3a,
  backslash: 0x5c,
  openArray: 0x5b,
  closeArray: 0x5d,
  openObject: 0x7b,
  closeObject: 0x7d,
} as const;

/**
 * The position after the JSON value that `bytes` starts with, or after `stop` if that comes first, or -1 if the value
 * goes on. Checks nothing but nesting.
 */
export function valueEnd(bytes: Buffer, stop = -1): number {
  let depth = 0;
  for (let at = 0; at < bytes.length; at++) {
    const next = bytes[at];
    if (next === stop) return at + 1;
    if (next === byte.quote) {
      for (at++; at < bytes.length && bytes[at] !== byte.quote; at++) {
        if (bytes[at] === byte.backslash && bytes[at + 1] !== stop) at++;
        else if (bytes[at] === stop) return at + 1;
      }
      if (depth === 0 && at < bytes.length) return at + 1;
    } else if (next === byte.openObject || next === byte.openArray) depth++;
    else if (next === byte.closeObject || next === byte.closeArray) {
      if (depth <= 1) return at + depth;
      depth--;
    } else if (depth === 0 && next === byte.comma) return at;
  }
  return -1;
}

/** Parses a value that starts on `line` of its file. */
export function parseValue(bytes: Buffer, line: number): unknown {
  const text = utf8(bytes, line);
  try {
    return parseJson(text);
  } catch (error) {
    try {
      return parseJson(mended(text));
    } catch {
      const [, cause, position] = /^(.*?)(?: in JSON at position (\d+).*)?$/s.exec(messageOf(error)) ?? [];
      const lines = text.slice(0, Number(position ?? 0)).split("\n").length - 1;
      throw new BadFile(`not valid JSON (${cause})`, `line ${line + lines}`);
    }
  }
}

export function utf8(bytes: Buffer, line: number): string {
  if (!isUtf8(bytes)) throw new BadFile("the text is not UTF-8; save the file as UTF-8", `line ${line}`);
  return bytes.toString();
}

/** What has one meaning though JSON forbids it: TRAIL's trailing commas and raw NULs, and Python's NaN. */
function mended(text: string): string {
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|,(?=\s*[}\]])|NaN|-?Infinity/g, (token) => {
    if (token === ",") return "";
    return token.startsWith('"') ? token.replaceAll("\0", "\\u0000") : `"${token}"`;
  });
}
