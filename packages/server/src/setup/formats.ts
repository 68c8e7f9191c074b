import { isDeepStrictEqual } from "node:util";
import * as toml from "@decimalturn/toml-patch";
import {
  applyEdits,
  createScanner,
  type Edit,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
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

function commaAfter(text: string, node: Node | undefined): Edit | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? { offset, length: 1, content: "" } : undefined;
}

/** The library's own removal also takes the comments between a key and its neighbour. */
function removal(text: string, path: string[]): Edit[] {
  const root = parseTree(text);
  const property = root && findNodeAtLocation(root, path)?.parent;
  if (!property) return [];
  const siblings = property.parent?.children ?? [];
  const comma = commaAfter(text, property) ?? commaAfter(text, siblings[siblings.indexOf(property) - 1]);
  const end = property.offset + property.length;
  const endsItsLine = /^,?[ \t]*\r?\n/.test(text.slice(end));
  const offset = endsItsLine ? text.slice(0, property.offset).trimEnd().length : property.offset;
  return [{ offset, length: end - offset, content: "" }, ...(comma ? [comma] : [])];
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
    const start = parseTree(text) ? text : `${text.trimEnd()}${eol}{}${eol}`.trimStart();
    return changes(before, after, []).reduce(
      (edited, [path, value]) =>
        applyEdits(edited, value === undefined ? removal(edited, path) : modify(edited, path, value, options)),
      start,
    );
  },
};

/** A new server as a table at the end, where people put one. Undefined when the file's own layout rules that out. */
function withTableAppended(
  text: string,
  before: Entry,
  after: Entry,
  layout: Partial<toml.TomlFormat>,
): string | undefined {
  const [[path, value] = [[], after]] = changes(before, after, []);
  const nested = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  const eol = lineEnding(text);
  const gap = text === "" ? "" : eol.repeat(text.endsWith("\n") ? 1 : 2);
  try {
    const appended = text + gap + toml.stringify(nested, layout).replace(/^\[\w+\]\s+(?=\[)/, "");
    return isDeepStrictEqual(tomlFormat.parse(appended), after) ? appended : undefined;
  } catch {
    return undefined;
  }
}

export const tomlFormat: Format = {
  name: "TOML",
  parse(text) {
    try {
      return structuredClone(toml.parse(text));
    } catch (error) {
      // The parser's message quotes the line, which may hold a secret.
      throw new Error(`there is a mistake on line ${(error as { line?: number }).line ?? "unknown"}`);
    }
  },
  edit(text, before, after) {
    const layout = { inlineTableStart: 2, newLine: lineEnding(text) };
    return withTableAppended(text, before, after, layout) ?? toml.patch(text, after, layout);
  },
};
