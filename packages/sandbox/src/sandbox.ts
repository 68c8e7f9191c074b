import { type Call, type ErrorBody, type Limits, type Log, publicError } from "@spangate/core";
import { createTypeChecker } from "./check/checker.ts";
import { type Clock, createClock } from "./clock.ts";
import { asToolError, explain } from "./hints.ts";
import { createSlots, type Slot } from "./pool/slots.ts";
import { closedError, createWorkers } from "./pool/workers.ts";
import { executeCall, executeProgram, type Services, sizeError } from "./program.ts";
import type { CallRecord, CallRequest, RunOutcome, RunRequest } from "./run.ts";
import { createStopper, type RunState, type Stopper } from "./run-state.ts";
import type { Result } from "./session.ts";

export interface SandboxStats {
  /** Processes, busy or not. */
  readonly workers: number;
  readonly idle: number;
  readonly running: number;
  readonly queued: number;
  /** Runs that wait for approval. */
  readonly paused: number;
}

export interface Sandbox {
  /** Never throws: every fault is an outcome. */
  run<Context extends Call>(request: RunRequest<Context>): Promise<RunOutcome>;
  runCall<Context extends Call>(request: CallRequest<Context>): Promise<RunOutcome>;
  /** Throws a `ToolError` for code that `run` would refuse before starting it. Nothing runs. */
  checkSyntax(code: string): Promise<void>;
  /** Starts the first worker, so that the first run need not wait for it. */
  warm(): void;
  stats(): SandboxStats;
  /** The workers' process ids. */
  pids(): number[];
  /** Ends the runs in flight as `unavailable`, and resolves when no worker is left. */
  close(): Promise<void>;
}

type Request = RunRequest<Call> | CallRequest<Call>;
type Output = Pick<RunState, "logs" | "notices" | "calls">;

const LOAN_MS = 500;
const RECALLED: ErrorBody = { code: "unavailable", message: "The run gave back a place that it was lent." };
const NO_VALUE = "The program returned no value (or undefined) and logged nothing. End it with `return value`.";
const CANCELLED: ErrorBody = { code: "cancelled", message: "The run was cancelled." };

/** Starts no process before `warm` or `run`. While no program runs, the sandbox does not keep the process alive. */
export function createSandbox({ limits, log }: { readonly limits: Limits; readonly log: Log }): Sandbox {
  const services: Services = {
    slots: createSlots(limits),
    workers: createWorkers(limits, log),
    checker: createTypeChecker(log),
  };
  const going = new Set<Stopper>();

  async function admitAndRun(request: Request, output: Output, mayBorrow: boolean): Promise<Result> {
    const { input, context, timeoutMs = Math.min(limits.programTimeoutMs, limits.programMaxTimeoutMs) } = request;
    const { caller, signal } = context;
    const tooLong = "code" in request ? sizeError(request.code, limits.programBytes) : undefined;
    const refusal = tooLong?.toJSON() ?? timeError(timeoutMs, limits);
    if (refusal || signal.aborted) return { ok: false, error: refusal ?? CANCELLED };
    const { slots } = services;
    const slot =
      slots.tryTake(caller.id) ??
      (await slots.take(caller.id, signal, Math.max(timeoutMs, limits.programTimeoutMs), mayBorrow));

    const stopper = createStopper();
    const cancel = (): void => stopper.stop(CANCELLED);
    const clock = createClock(timeoutMs, () => stopper.stop(timeoutError(timeoutMs, limits)));
    const approve = context.approve && pausing(context.approve, slot, clock);
    const run: RunState = { request, clock, ...output, approve, heldBytes: 0, logCharacters: 0, stop: stopper.stop };
    let loan: NodeJS.Timeout | undefined;

    function onStart(): void {
      clock.excuse(-1);
      if (!slot.isOverShare()) return;
      // A lent place lets a short program pass its own caller's runaways. One that has only read can start again.
      loan = setInterval(
        () => slot.isOverShare() && output.calls.every(isEndedRead) && stopper.stop(RECALLED),
        LOAN_MS,
      );
    }

    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();
    going.add(stopper);
    try {
      const program = { input, stopper, depth: 0, onStart };
      const result = await ("code" in request
        ? executeProgram(services, run, { ...program, code: request.code })
        : executeCall(services, run, request.name, program));
      if (stopper.cause !== RECALLED) return result;
    } finally {
      going.delete(stopper);
      signal.removeEventListener("abort", cancel);
      clearInterval(loan);
      clock.end();
      slot.free();
    }
    output.logs.length = 0;
    output.notices.length = 0;
    return admitAndRun(request, output, false);
  }

  async function run<Context extends Call>(request: RunRequest<Context> | CallRequest<Context>): Promise<RunOutcome> {
    const since = performance.now();
    const output: Output = { logs: [], notices: [], calls: [] };
    // The context is only ever handed back to its own catalog's tools, so its type is of no interest inside.
    const result = await admitAndRun(request as unknown as Request, output, true).catch(
      (error): Result => ({ ok: false, error: publicError(error, log).toJSON() }),
    );
    if (result.ok && result.json === undefined && output.logs.length === 0) output.notices.push(NO_VALUE);
    return { ...result, ...output, durationMs: performance.now() - since };
  }

  return {
    run,
    runCall: run,
    async checkSyntax(code) {
      const tooLong = sizeError(code, limits.programBytes);
      if (tooLong) throw tooLong;
      const fault = await services.checker.syntaxFault(code);
      if (fault) throw asToolError(explain(fault, code, []), "the code");
    },
    warm: services.workers.warm,
    stats: () => ({
      workers: services.workers.pids().length,
      idle: services.workers.idle(),
      ...services.slots.stats(),
    }),
    pids: services.workers.pids,
    async close() {
      for (const stopper of going) stopper.stop(closedError().toJSON());
      await Promise.all([services.workers.close(), services.checker.close()]);
    },
  };
}

function isEndedRead({ effect = "read", outcome, errorCode }: CallRecord): boolean {
  return effect === "read" && (outcome === "done" || errorCode !== undefined);
}

function pausing(approve: NonNullable<Call["approve"]>, slot: Slot, clock: Clock): Call["approve"] {
  let questions = 0;
  return async (request, signal) => {
    signal.throwIfAborted();
    slot.pause();
    questions++;
    clock.excuse(1);
    try {
      await approve(request, signal);
    } finally {
      clock.excuse(-1);
      if (--questions === 0) slot.resume();
    }
  };
}

function timeError(timeoutMs: number, { programMaxTimeoutMs }: Limits): ErrorBody | undefined {
  if (!(timeoutMs > 0)) return { code: "invalid_input", message: "timeout_ms must be a positive number." };
  if (timeoutMs <= programMaxTimeoutMs) return undefined;
  return {
    code: "limit",
    message: `A run may ask for at most ${programMaxTimeoutMs} ms (limits.programMaxTimeoutMs).`,
    hint: "Give a smaller timeout_ms.",
  };
}

function timeoutError(timeoutMs: number, { programTimeoutMs, programMaxTimeoutMs }: Limits): ErrorBody {
  const source =
    timeoutMs === programTimeoutMs ? "limits.programTimeoutMs" : "timeout_ms, in place of limits.programTimeoutMs";
  return {
    code: "timeout",
    message: `The program ran for more than ${timeoutMs} ms (${source}).`,
    hint: `Look for a loop that never ends, overlap calls with Promise.all, or pass a timeout_ms of up to ${programMaxTimeoutMs}.`,
  };
}
