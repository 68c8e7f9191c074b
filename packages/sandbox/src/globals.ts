import { timerGlobalNames, webGlobalNames } from "@spangate/sandbox-runtime";
import type { ProgramTool } from "./run-state.ts";

/** The globals beside the language's own and the tools. */
export const runtimeGlobals: readonly string[] = [
  "console",
  "mcp",
  "callTool",
  "input",
  ...timerGlobalNames,
  ...webGlobalNames,
];

export function toolGlobals(builtIn: readonly ProgramTool[]): string[] {
  return builtIn.flatMap((tool) => [tool.name, ...tool.aliases]);
}
