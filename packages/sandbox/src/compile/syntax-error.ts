import type { ProgramError } from "../run.ts";

export const NO_MODULES =
  "There are no modules, files or network here. Every tool is a global async function: find them with searchTools({query}).";
export const NOT_PYTHON =
  "This looks like Python. Write TypeScript: const { rows } = await executeSql(sql); return rows;";

const PYTHON =
  /^[ \t]*(```py|(async )?def \w+\(|from [\w.]+ import |import [\w., ]+$|(for|while|if|elif|with|class) [^\n{;]*:[ \t]*$|(try|else|except[^\n]*):[ \t]*$|# |print\()|\b(True|False|None|lambda \w+:)|\bfor \w+ in \w+[\])]/m;
const SQL = /^\s*(```sql\s+)?(--.*\n\s*)*(SELECT\s|WITH\s+(RECURSIVE\s+)?\w+\s+AS\b)/i;
const NEAR_CHARACTERS = 30;
const USE_BACKTICKS = "Put text that has line breaks or quotes, such as SQL, in `backticks`.";

/** Each is tried on the faulty line, with a NUL where the parser stopped. */
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [
    /\bawait\s*\0|\0await\b/,
    "await works only at the top level and in async functions. Mark the function round it async, and put map(async …) in Promise.all.",
  ],
  [/\0\\[n"]|[;{]\\n/, "The code is escaped twice. Send real line breaks and quotes."],
  [/\0[“”‘’]/, "Use straight quotes."],
  [/\bf\0["']/, NOT_PYTHON],
  [/["']\0[\w%$]/, USE_BACKTICKS],
];

interface Place {
  readonly line: number;
  readonly column: number;
}

/** A program that cannot run as it is written. */
export class CompileError extends Error {
  readonly line: number | undefined;
  readonly hint: string | undefined;

  constructor(message: string, line?: number, hint?: string) {
    super(message);
    this.line = line;
    this.hint = hint;
  }
}

export function syntaxError(error: unknown, code: string): ProgramError {
  if (error instanceof CompileError) {
    return { code: "syntax", message: error.message, line: error.line, hint: error.hint };
  }
  const { message, loc, source = code } = error as Error & { loc?: Place; source?: string };
  if (error instanceof RangeError || message.includes("stack space")) {
    return { code: "syntax", message: "The program is nested too deeply to parse." };
  }
  const text = (loc && source.split(/\r\n?|\n/)[loc.line - 1]) ?? "";
  const [before, after] = [text.slice(0, loc?.column), text.slice(loc?.column)];
  const near = after.trim() && before.trim() ? `, at: ${after.slice(0, NEAR_CHARACTERS)}` : "";
  return {
    code: "syntax",
    message: `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}${near}`,
    line: loc?.line,
    hint: hintFor(message, code.slice(0, 4000), `${before.slice(-NEAR_CHARACTERS)}\0${after.slice(0, 10)}`),
  };
}

function hintFor(message: string, sample: string, place: string): string | undefined {
  if (SQL.test(sample)) return "This looks like SQL. Pass it to the tool: return await executeSql(`SELECT …`);";
  if (PYTHON.test(sample)) return NOT_PYTHON;
  return message.startsWith("Unterminated string") ? USE_BACKTICKS : SLIPS.find(([slip]) => slip.test(place))?.[1];
}
