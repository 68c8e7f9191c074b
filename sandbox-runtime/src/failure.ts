import { type CallError, type Failure, PROGRAM_FILE } from "./bridge.ts";
import { show } from "./encode.ts";

const MOST_MESSAGE_CHARACTERS = 8000;

/** An error whose code survives when the program does not catch it. Anything else that is thrown is `runtime`. */
export class CodedError extends Error {
  code: string;
  tool: string | undefined;
  hint: string | undefined;

  /** `site` lends its stack to an error that arises long after the call that it belongs to. */
  constructor({ code, message, hint, tool }: CallError, site?: Error) {
    super(message);
    this.code = code;
    this.tool = tool;
    this.hint = hint;
    if (site) this.stack = `Error: ${message}${String(site.stack).replace(/^.*/, "")}`;
  }
}

export function lineOf(stack: unknown): number | undefined {
  const frame = new RegExp(`^ +at (?:.*[ (])?${PROGRAM_FILE}:(\\d+):\\d+\\)?$`, "m").exec(String(stack));
  return frame ? Number(frame[1]) : undefined;
}

export function failureOf(thrown: unknown): Failure {
  try {
    if (!(thrown instanceof Error)) return runtime(`The program threw ${show(thrown)}`);
    const line = lineOf(thrown.stack);
    if (thrown instanceof CodedError) {
      return { code: thrown.code, message: clip(thrown.message), hint: thrown.hint, tool: thrown.tool, line };
    }
    const causes = thrown instanceof AggregateError ? thrown.errors : thrown.cause ? [thrown.cause] : [];
    const because = causes.map((cause) => `\nCaused by ${cause instanceof Error ? cause : show(cause)}`).join("");
    return runtime(`${thrown.name}: ${thrown.message}${because}`, line);
  } catch {
    return runtime("The program threw a value that cannot be read.");
  }
}

export function runtime(message: string, line?: number): Failure {
  return { code: "runtime", message: clip(message), line };
}

function clip(message: string): string {
  if (message.length <= MOST_MESSAGE_CHARACTERS) return message;
  return `${message.slice(0, MOST_MESSAGE_CHARACTERS)}… (${message.length} characters in all)`;
}
