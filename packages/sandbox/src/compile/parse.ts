import { getLineInfo, type Options, type Program, parse } from "acorn";
import { transform } from "sucrase";
import { CompileError } from "./syntax-error.ts";

export interface Parsed {
  /** JavaScript, line for line with the source. */
  readonly text: string;
  readonly tree: Program;
}

export const parserOptions: Options = {
  ecmaVersion: "latest",
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
  allowHashBang: false,
};

/** `f<T>(x)` is also valid JavaScript, with another meaning. */
const MAYBE_TYPE_ARGUMENTS = /[^=]>\s*[(`/]/;

/** Plain JavaScript, which most programs are, is parsed once and never meets the type stripper. */
export function parseProgram(source: string): Parsed {
  const asJavaScript = (): Parsed => parseJavaScript(source);
  const asTypeScript = (): Parsed => parseJavaScript(stripTypes(source));
  const ambiguous = MAYBE_TYPE_ARGUMENTS.test(source);
  try {
    return ambiguous ? asTypeScript() : asJavaScript();
  } catch (first) {
    if (!ambiguous) return asTypeScript();
    try {
      return asJavaScript();
    } catch {
      throw first;
    }
  }
}

export function lineAt(text: string, offset: number): number {
  return getLineInfo(text, offset).line;
}

function parseJavaScript(text: string): Parsed {
  // `-->` is a comment only at the start of a line, and the first line shares its start with the wrapper.
  const onComment = (_block: boolean, _body: string, start: number): void => {
    if (text.startsWith("-->", start)) throw new CompileError("SyntaxError: Unexpected token", lineAt(text, start));
  };
  try {
    return { text, tree: parse(text, { ...parserOptions, onComment }) };
  } catch (error) {
    // The error's column counts in this text, which may have lost its types.
    throw Object.assign(error as Error, { source: text });
  }
}

function withoutTypes(source: string): string {
  try {
    return transform(source, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true }).code;
  } catch (error) {
    // Sucrase counts columns from one.
    const { pos } = error as { pos?: number };
    throw pos === undefined ? error : Object.assign(error as Error, { source, loc: getLineInfo(source, pos) });
  }
}

function stripTypes(source: string): string {
  const code = withoutTypes(source);
  // Sucrase drops a namespace with its values. One that is still named afterwards held more than types.
  for (const { 0: opening, 1: name, index } of source.matchAll(/\bnamespace[ \t]+(\w+)\s*\{/g)) {
    if (!code.includes(opening) && code.includes(`${name}.`)) {
      throw new CompileError(
        "A namespace cannot hold values here.",
        lineAt(source, index),
        `Use an object: const ${name} = { … }.`,
      );
    }
  }
  return code;
}
