import { type Call, type Catalog, declareTools, type Log, nearest, refusal } from "@spangate/core";
import { signatureHint } from "../arguments.ts";
import { runtimeGlobals, toolGlobals } from "../globals.ts";
import type { CallRecord, ProgramError } from "../run.ts";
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
  /** Those made so far. */
  readonly calls: readonly CallRecord[];
}

type Misuse = Extract<Finding, { kind: "misuse" }>;

export interface TypeChecker {
  syntaxFault(code: string): Promise<ProgramError | undefined>;
  /** The first error that the program is sure to end in, as it would be reported if the program ran that far. */
  sureFault(subject: Subject): Promise<ProgramError | undefined>;
  /** Adds what the types say about the cause of a `TypeError`. */
  improve(error: ProgramError, subject: Subject): Promise<ProgramError>;
  /** What the types say about why a program gave `undefined`. */
  whyNoValue(subject: Subject): Promise<string | undefined>;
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
    if (finding.kind === "misuse") {
      const message = `TypeError: ${clip(finding.message)}`;
      return finding.exposed ? { code: "runtime", message, hint: awaitHint(finding.message) } : undefined;
    }
    if (finding.kind === "call") {
      const fault = finding.uncaught
        ? await callFault(finding.tool, finding.args, catalog, context, signal)
        : undefined;
      // A branch may be there to test whether a server has the tool.
      return finding.exposed || fault?.code === "invalid_input" ? fault : undefined;
    }
    const { name, exposed, called } = finding;
    const tools = toolGlobals(catalog.builtIn);
    if (runtimeGlobals.includes(name) || tools.includes(name)) return undefined;
    const blocks = exposed || (called && nearest(name, tools).length > 0);
    return blocks ? { code: "runtime", message: `ReferenceError: ${name} is not defined` } : undefined;
  }

  const misusesIn = async (subject: Subject): Promise<Misuse[]> =>
    (await inspect(subject)).filter((finding) => finding.kind === "misuse");

  return {
    syntaxFault: async (code) => (await compiler.ask({ code })).syntaxError,
    async sureFault(subject) {
      const findings = await inspect(subject);
      const signal = AbortSignal.timeout(CONNECT_WAIT_MS);
      for (const finding of findings) {
        const fault = await faultOf(finding, subject, signal);
        if (fault) return { ...fault, line: finding.line };
      }
      return undefined;
    },
    async improve(error, subject) {
      const { code, message, line = 0 } = error;
      if (code !== "runtime" || !message.startsWith("TypeError:") || error.hint) return error;
      const misuses = await misusesIn(subject);
      // A missing member gives undefined, which may fail only on a later line.
      const isOfShape = /undefined|not iterable/.test(message);
      const cause =
        misuses.find((misuse) => misuse.line === line) ?? misuses.findLast((misuse) => isOfShape && misuse.line < line);
      return { ...error, hint: cause ? describe(cause) : isOfShape ? lastSignature(subject) : undefined };
    },
    async whyNoValue(subject) {
      const cause = (await misusesIn(subject)).at(-1);
      return cause && describe(cause);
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

function describe({ line, message }: Misuse): string {
  return `Line ${line}: ${clip(message)} ${awaitHint(message) ?? ""}`.trim();
}

function lastSignature({ calls, catalog }: Subject): string | undefined {
  const last = calls.findLast(({ outcome }) => outcome === "done");
  const tool = last && catalog.list().find(({ name }) => name === last.tool);
  return tool && signatureHint(tool, "Check what the last call gives, and whether it found anything.");
}

function awaitHint(message: string): string | undefined {
  return message.includes("type 'Promise<") ? "Put await before the call that made it." : undefined;
}

function clip(message: string): string {
  return message.length > MOST_HINT_CHARACTERS ? `${message.slice(0, MOST_HINT_CHARACTERS)}…` : message;
}
