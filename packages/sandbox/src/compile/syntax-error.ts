import type { ProgramError } from "../run.ts";

export const NO_MODULES =
  "There are no modules, files or network here. Every tool is a global async function: find them with searchTools({query}).";
export const NOT_PYTHON =
  "This looks like Python. Write TypeScript: const { rows } = await executeSql(sql); return rows;";

const PYTHON =
  /^[ \t]*(```py|(async )?def \w+\(|from [\w.]+ import |import [\w., ]+$|(for|while|if|elif|with|class) [^\n{;]*:[ \t]*$|(try|else|except[^\n]*):[ \t]*$|# |print\()|\b(True|False|None|lambda \w+:)|\bfor \w+ in \w+[\])]/m;
const SQL = /^\s*(```sql\s+)?(SELECT\s|WITH\s+(RECURSIVE\s+)?\w+\s+AS\b)/i;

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
  const { message, loc } = error as Error & { loc?: { line: number } };
  if (error instanceof RangeError || message.includes("stack space")) {
    return { code: "syntax", message: "The program is nested too deeply to parse." };
  }
  const sample = code.slice(0, 4000);
  return {
    code: "syntax",
    message: `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`,
    line: loc?.line,
    hint: SQL.test(sample)
      ? "This looks like SQL. Pass it to the tool: return await executeSql(`SELECT …`);"
      : PYTHON.test(sample)
        ? NOT_PYTHON
        : undefined,
  };
}
