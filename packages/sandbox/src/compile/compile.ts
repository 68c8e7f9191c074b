import type { ProgramError } from "../run.ts";
import { applyEdits } from "./edits.ts";
import { entryEdits, firstImport } from "./entry.ts";
import { peel, unfence } from "./fences.ts";
import { lineAt, type Parsed, parseProgram } from "./parse.ts";
import { CompileError, NO_MODULES, syntaxError } from "./syntax-error.ts";
import { REJECTIONS, watchEdits } from "./watch.ts";

export type Compiled =
  /** An async function expression in JavaScript, whose lines are numbered as those of the code that was sent. */
  { readonly ok: true; readonly source: string } | { readonly ok: false; readonly error: ProgramError };

/** A byte order mark, then a hashbang or the language of a fence that has lost its backticks. */
const PREAMBLE = /^\uFEFF?(#!.*|(typescript|javascript|ts|js)(?=\n))?/;

/** The type check wants the program as it was written, without what only running it needs. */
export function compile(code: string, purpose: "run" | "check"): Compiled {
  try {
    const parsed = parseAnyForm(code.replace(/\r\n?/g, "\n").replace(PREAMBLE, ""));
    const imported = firstImport(parsed);
    if (imported) throw new CompileError("A program cannot import.", lineAt(parsed.text, imported.start), NO_MODULES);
    const { closing = [], opening = [] } = purpose === "run" ? watchEdits(parsed) : {};
    const edits = [...closing, ...entryEdits(parsed), ...opening];
    return { ok: true, source: `(async function (${REJECTIONS}) {${applyEdits(parsed.text, edits)}\n})` };
  } catch (error) {
    return { ok: false, error: syntaxError(error, code) };
  }
}

/** The first reading of the text that parses. If none does, the error is that of the likeliest. */
function parseAnyForm(text: string): Parsed {
  // Fences alone parse too, as a chain of empty templates, so a text that opens with one is never read as it is.
  const fenced = /^\s*(```|~~~)/.test(text);
  const errors: unknown[] = [];
  const attempt = (source: string | undefined): Parsed | undefined => {
    try {
      return source === undefined ? undefined : parseProgram(source);
    } catch (error) {
      errors.push(error);
      return undefined;
    }
  };
  const plain = fenced ? undefined : attempt(text);
  if (plain && !hasStrayFence(plain)) return plain;
  const inner = unfence(text);
  const likeliest = inner === undefined ? 0 : errors.length;
  const parsed =
    attempt(inner) ??
    attempt(peel(text)) ??
    // A lone `async function () {…}` or `{a: 1, b: 2}` is valid only as an expression.
    attempt(asExpression(inner ?? text)) ??
    plain;
  if (parsed) return parsed;
  throw errors[likeliest] ?? new CompileError("The code fence is not closed.", 1, "Send the code without fences.");
}

/** A word of prose before a fence reads as a template's tag. */
function hasStrayFence({ text, tree }: Parsed): boolean {
  return tree.body.some(
    (node) =>
      (node.type === "ExpressionStatement" || node.type === "LabeledStatement") &&
      /^\w+:?\s*```/.test(text.slice(node.start, node.start + 100)),
  );
}

function asExpression(text: string): string | undefined {
  const trimmed = text.trimEnd().replace(/;$/, "");
  return trimmed.endsWith("}") ? `(${trimmed})` : undefined;
}
