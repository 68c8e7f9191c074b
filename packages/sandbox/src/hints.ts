import { didYouMean, ToolError } from "@spangate/core";
import { NO_MODULES, NOT_PYTHON } from "./compile/syntax-error.ts";
import { runtimeGlobals } from "./globals.ts";
import type { ProgramError } from "./run.ts";
import type { ProgramTool } from "./run-state.ts";

const MOST_SOURCE_CHARACTERS = 300;
const MOST_NAMES = 2000;

const ABSENT: readonly (readonly [names: RegExp, hint: string])[] = [
  [
    /^(fetch|XMLHttpRequest|WebSocket|axios|Request|Headers)$/,
    "A program has no network. Outside services are tools, called as mcp.server.tool(args): find them with searchTools({query}).",
  ],
  [/^(require|module|exports|process|global|window|document|Deno|Bun|fs|os|__dirname|__filename)$/, NO_MODULES],
  [/^Buffer$/, "Use TextEncoder, TextDecoder, atob and btoa."],
  [/^(WebAssembly|SharedArrayBuffer)$/, "It is not available, since limits.programHeapMb could not bound its memory."],
  [/^(print|len|range|True|False|None|str|dict|sorted|enumerate)$/, NOT_PYTHON],
  [
    /^(tools|codemode|spangate|api|client|functions)$/,
    "Tools are globals: call executeSql(…) or mcp.server.tool(…) directly.",
  ],
  [/^(db|sql|query)$/, "Query with the global executeSql(sql, params)."],
  [/^(_|lodash|dayjs|moment|d3|z)$/, "No library is loaded. Use the language's own functions, or do the work in SQL."],
  [/^(AbortController|AbortSignal)$/, "A call cannot be aborted. Bound a wait with Promise.race([call, sleep(ms)])."],
  [/^(run_program|runProgram)$/, "This code is the program already. Call the tools directly."],
];

/** What to do about a name that does not exist. */
function unknownNameHint(name: string, code: string, tools: readonly ProgramTool[]): string {
  const absent = ABSENT.find(([names]) => names.test(name));
  if (absent) return absent[1];
  const upstream = tools.find((tool) => tool.name.startsWith(`mcp.${name}.`));
  if (upstream) return `That server's tools are under mcp, as in ${upstream.name}.`;
  const declared = code.matchAll(/\b(?:const|let|var|function|class)\s+([\w$]+)/g).take(MOST_NAMES);
  const own = new Set(declared.map(([, found]) => found as string));
  if (own.has(name)) return `${name} is declared in another block. Declare it where this line can see it.`;
  const near = didYouMean(name, [...tools.map((tool) => tool.name), ...runtimeGlobals, ...own]);
  return `${near}Variables do not carry over between runs: return a value and write it into the next program, or compute it again. Tools are found with searchTools({query}).`;
}

function nameHint(message: string, code: string, tools: readonly ProgramTool[]): string | undefined {
  const unknown = /^ReferenceError: (\S+) is not defined$/.exec(message)?.[1];
  if (unknown) return unknownNameHint(unknown, code, tools);
  const early = /^ReferenceError: Cannot access '(\S+)' before/.exec(message)?.[1];
  if (tools.some(({ name }) => name === early)) return `The variable hides the tool ${early}. Give it another name.`;
  if (!/^TypeError: mcp\.\w+ is not a function$/.test(message)) return undefined;
  return "Built-in tools are globals, with no mcp before them. An upstream tool is mcp.server.tool(args).";
}

/** Adds the text of the error's line, and the fix for a name that is misused or does not exist. */
export function explain(error: ProgramError, code: string, tools: readonly ProgramTool[]): ProgramError {
  const hint = (error.code === "runtime" && nameHint(error.message, code, tools)) || error.hint;
  if (error.line === undefined) return { ...error, hint };
  const lines = code.trimEnd().split(/\r\n?|\n/);
  // JavaScript also ends a line at U+2028 and U+2029, which editors do not.
  let counted = 0;
  const index = lines.findIndex((text) => {
    counted += text.split(/[\u2028\u2029]/).length;
    return counted >= (error.line as number);
  });
  const line = index < 0 ? lines.length : index + 1;
  const text = lines[line - 1]?.trim() ?? "";
  const source = text.length > MOST_SOURCE_CHARACTERS ? `${text.slice(0, MOST_SOURCE_CHARACTERS)}…` : text;
  return { ...error, hint, line, source };
}

/** For an error that passes through a tool, which has no field for a line. */
export function asToolError({ code, message, hint, line, source }: ProgramError, program: string): ToolError {
  return new ToolError(code, line === undefined ? message : `${message} (line ${line} of ${program}: ${source})`, hint);
}
