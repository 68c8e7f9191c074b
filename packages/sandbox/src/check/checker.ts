import { type Call, type Catalog, declareTools, type Log, refusal } from "@spangate/core";
import { runtimeGlobals, toolGlobals } from "../globals.ts";
import type { ProgramError } from "../run.ts";
import type { ProgramContext, ProgramTool } from "../run-state.ts";
import { callFault } from "./call-fault.ts";
import { createCompiler } from "./compiler.ts";
import type { Finding } from "./finding.ts";

const CONNECT_WAIT_MS = 10_000;
const MOST_HINT_CHARACTERS = 600;

export interface Subject {
  readonly code: string;
  readonly catalog: Catalog<ProgramContext>;
  readonly context: Call;
}

export interface TypeChecker {
  syntaxFault(code: string): Promise<ProgramError | undefined>;
  /** The first error that the program is sure to end in, as it would be reported if the program ran that far. */
  sureFault(subject: Subject): Promise<ProgramError | undefined>;
  /** Adds what the types say about the cause of a `TypeError`. */
  improve(error: ProgramError, subject: Subject): Promise<ProgramError>;
  close(): Promise<void>;
}

export function createTypeChecker(log: Log): TypeChecker {
  const compiler = createCompiler(log);

  async function inspect({ code, catalog, context }: Subject): Promise<readonly Finding[]> {
    const named = namedIn(code, catalog.list()).filter((tool) => !refusal(tool, context));
    const tools = { declarations: declareTools(named), names: toolGlobals(catalog.builtIn) };
    return (await compiler.ask({ code, tools })).findings;
  }

  async function faultOf(
    finding: Finding,
    { catalog, context }: Subject,
    signal: AbortSignal,
  ): Promise<ProgramError | undefined> {
    if (finding.kind === "call") return callFault(finding.tool, finding.args, catalog, context, signal);
    if (finding.kind === "member") {
      const message = `TypeError: ${clip(finding.message)}`;
      return finding.fatal ? { code: "runtime", message, hint: awaitHint(finding.message) } : undefined;
    }
    const exists = runtimeGlobals.includes(finding.name) || toolGlobals(catalog.builtIn).includes(finding.name);
    return exists ? undefined : { code: "runtime", message: `ReferenceError: ${finding.name} is not defined` };
  }

  return {
    syntaxFault: async (code) => (await compiler.ask({ code })).syntaxError,
    async sureFault(subject) {
      const findings = await inspect(subject);
      const signal = AbortSignal.timeout(CONNECT_WAIT_MS);
      for (const finding of findings) {
        const fault = finding.exposed && (await faultOf(finding, subject, signal));
        if (fault) return { ...fault, line: finding.line };
      }
      return undefined;
    },
    async improve(error, subject) {
      const { code, message, line = 0 } = error;
      if (code !== "runtime" || !message.startsWith("TypeError:") || error.hint) return error;
      const members = (await inspect(subject)).filter((finding) => finding.kind === "member");
      // A missing member gives undefined, which may fail only on a later line.
      const cause =
        members.find((member) => member.line === line) ??
        members.findLast((member) => member.line < line && /undefined|not iterable/.test(message));
      if (!cause) return error;
      return { ...error, hint: `Line ${cause.line}: ${clip(cause.message)} ${awaitHint(cause.message) ?? ""}`.trim() };
    },
    close: compiler.close,
  };
}

/** Declaring hundreds of tools would hold up the server, and a program names only a few. */
function namedIn(code: string, tools: readonly ProgramTool[]): ProgramTool[] {
  const fold = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();
  const words = new Set(fold(code).split(/[^\w$]+/));
  return tools.filter(({ name }) => words.has(fold(name.slice(name.lastIndexOf(".") + 1))));
}

function awaitHint(message: string): string | undefined {
  return message.includes("on type 'Promise<") ? "Put await before the call that made it." : undefined;
}

function clip(message: string): string {
  return message.length > MOST_HINT_CHARACTERS ? `${message.slice(0, MOST_HINT_CHARACTERS)}…` : message;
}
