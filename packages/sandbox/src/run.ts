import type { Call, Catalog, Effect, ErrorBody, ErrorCode, RunProgram } from "@spangate/core";

export interface RunRequest<Context extends Call> {
  readonly code: string;
  readonly timeoutMs?: number;
  /** The program's global `input`. */
  readonly input?: unknown;
  /** Its tools get `context` with a signal that ends with the run, and a `runProgram` that works within the run's limits. */
  readonly catalog: Catalog<Context & { readonly runProgram: RunProgram }>;
  /** Its signal cancels the run. While its `approve` is pending, the run's clock stops and its place in the pool is free. */
  readonly context: Context;
  /** Told when a call that is not a read is about to start, which waits for it, and again when that call ends. */
  readonly onWrite?: (calls: readonly CallRecord[]) => Promise<void>;
}

/** One tool call with no program round it, within the same limits and with the same account. */
export interface CallRequest<Context extends Call> extends Omit<RunRequest<Context>, "code"> {
  readonly name: string;
}

export interface CallRecord {
  readonly tool: string;
  /** Absent when no such tool exists. */
  readonly effect?: Effect;
  /** The input as JSON, cut to a length that suits a log. */
  readonly input: string;
  /** `failed` did not take effect; `unknown` started and may have. */
  readonly outcome: "done" | "failed" | "not_started" | "unknown";
  readonly errorCode?: ErrorCode;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  readonly durationMs: number;
  readonly resultBytes: number;
}

export interface ProgramError extends ErrorBody {
  /** Counted in the code as it was sent. */
  readonly line?: number;
  /** The text of that line. */
  readonly source?: string;
  readonly tool?: string;
}

interface RunRecord {
  readonly logs: readonly string[];
  /** What the reader must know to trust the value or the logs, such as a Map shown as entries or logs that were cut. */
  readonly notices: readonly string[];
  readonly calls: readonly CallRecord[];
  readonly durationMs: number;
}

export type RunOutcome =
  /** `json` is the value as JSON text, and absent when the program gave none. */
  | (RunRecord & { readonly ok: true; readonly json?: string })
  | (RunRecord & { readonly ok: false; readonly error: ProgramError });
