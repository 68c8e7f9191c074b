import { isDeepStrictEqual } from "node:util";
import * as toml from "@decimalturn/toml-patch";
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import type { Entry } from "./clients.ts";

export interface Format {
  readonly name: string;
  /** Throws when the text is not of this format. */
  parse(text: string): unknown;
  /** The text with the least changed that makes it hold `after`. */
  edit(text: string, before: Entry, after: Entry): string;
}

export function isEntry(value: unknown): value is Entry {
  return Object.prototype.toString.call(value) === "[object Object]";
}

const lineEnding = (text: string): string => /\r?\n/.exec(text)?.[0] ?? "\n";

function* changes(before: unknown, after: unknown, path: string[]): Generator<[string[], unknown]> {
  if (isDeepStrictEqual(before, after)) return;
  if (!isEntry(before) || !isEntry(after)) yield [path, after];
  else for (const key of Object.keys({ ...after, ...before })) yield* changes(before[key], after[key], [...path, key]);
}

export const jsonFormat: Format = {
  name: "JSON",
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first)
      throw new Error(`${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split("\n").length}`);
    return value === undefined ? {} : value;
  },
  edit(text, before, after) {
    const eol = lineEnding(text);
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const options = {
      formattingOptions: { eol, insertSpaces: !indent.includes("\t"), tabSize: indent.length },
      // A key added last would come between the one before it and the comment on that one's line.
      getInsertionIndex: (keys: string[]) => (keys[0] === "$schema" ? 1 : 0),
    };
    const start = text.trim() === "" ? `{}${eol}` : text;
    return changes(before, after, []).reduce(
      (edited, [path, value]) => applyEdits(edited, modify(edited, path, value, options)),
      start,
    );
  },
};

export const tomlFormat: Format = {
  name: "TOML",
  parse: (text) => structuredClone(toml.parse(text)),
  edit: (text, _before, after) => toml.patch(text, after, { inlineTableStart: 2, newLine: lineEnding(text) }),
};
