import { type Caller, signatureOf, ToolError } from "@spangate/core";
import type { ProgramTool } from "./run-state.ts";

const MOST_SIGNATURE_CHARACTERS = 1500;

/** Such a caller must not learn even which upstream tools exist, so the name goes to `invoke` unresolved, to be refused. */
export function isClosedTo(caller: Caller, name: string): boolean {
  return caller.projects !== null && name.startsWith("mcp.");
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A call's one input, from an object or from values in order, which an object of further parameters may follow. */
export function inputOf(name: string, positional: readonly string[], args: readonly unknown[]): unknown {
  const given = args.slice(0, args.findLastIndex((arg) => arg !== null) + 1);
  if (given.length <= 1 && (positional.length === 0 || given.length === 0 || isRecord(given[0]))) return given[0] ?? {};
  const [options = {}, ...extra] = given.slice(positional.length);
  if (extra.length > 0 || !isRecord(options)) {
    const inOrder = positional.length > 0 ? `, or (${positional.join(", ")})` : "";
    throw new ToolError(
      "invalid_input",
      `Bad input for ${name}. It takes one object${inOrder}, not ${given.length} arguments.`,
    );
  }
  const named = positional.map((key, index) => [key, given[index]] as const).filter(([, value]) => value != null);
  return { ...options, ...Object.fromEntries(named) };
}

/** The hint for a call whose input was refused. */
export function signatureHint(tool: ProgramTool, hint = ""): string {
  const full = signatureOf(tool);
  return `${hint}\n${full.length > MOST_SIGNATURE_CHARACTERS ? signatureOf(tool, "brief") : full}`.trim();
}
