import type { Call, ErrorBody, RunProgram, Tool } from "@spangate/core";
import type { Clock } from "./clock.ts";
import type { CallRecord, ProgramError, RunRequest } from "./run.ts";

export type ProgramContext = Call & { readonly runProgram: RunProgram };
export type ProgramTool = Tool<never>;
export type OpenRecord = { -readonly [Key in keyof CallRecord]: CallRecord[Key] };

/** What a program shares with the programs that it runs. */
export interface RunState {
  readonly request: Omit<RunRequest<Call>, "code">;
  readonly clock: Clock;
  readonly logs: string[];
  readonly notices: string[];
  readonly calls: OpenRecord[];
  /** Asks a person, with the clock stopped and the run's place in the pool given up. */
  readonly approve: Call["approve"];
  /** Input that the server holds for calls that have not ended. */
  heldBytes: number;
  logCharacters: number;
  /** Ends the whole run now, whatever its programs would catch. */
  stop(error: ProgramError): void;
}

/** A one-time event with a cause: far cheaper than an `AbortSignal`, which a run makes only for its tools. */
export interface Stopper {
  readonly cause: ErrorBody | undefined;
  /** Runs the listener at once if it has stopped already. Gives a function that removes it. */
  onStop(listener: (cause: ProgramError) => void): () => void;
  stop(cause: ProgramError): void;
}

export function createStopper(): Stopper {
  const listeners = new Set<(cause: ProgramError) => void>();
  const stopper = {
    cause: undefined as ProgramError | undefined,
    onStop(listener: (cause: ProgramError) => void) {
      if (stopper.cause) listener(stopper.cause);
      else listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    stop(cause: ProgramError) {
      if (stopper.cause) return;
      stopper.cause = cause;
      for (const listener of listeners) listener(cause);
      listeners.clear();
    },
  };
  return stopper;
}
