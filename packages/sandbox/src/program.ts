import { JsonText, publicError, type RunProgram, ToolError, toJsonText } from "@spangate/core";
import { resultError } from "./bounds.ts";
import { type Calls, type CallsOptions, createCalls } from "./calls.ts";
import type { TypeChecker } from "./check/checker.ts";
import { asToolError, explain } from "./hints.ts";
import type { Slots } from "./pool/slots.ts";
import type { WorkerProcess } from "./pool/worker-process.ts";
import type { Workers } from "./pool/workers.ts";
import type { ProgramError } from "./run.ts";
import { createStopper, type RunState, type Stopper } from "./run-state.ts";
import { type Result, startSession } from "./session.ts";

const MOST_DEPTH = 4;
const BLOCKED = "The type check found this error before the program's first write, and stopped it there.";

export interface Services {
  readonly slots: Slots;
  readonly workers: Workers;
  readonly checker: TypeChecker;
}

export interface Program {
  readonly code: string;
  readonly input?: unknown;
  /** Stops this program and those that it runs. */
  readonly stopper: Stopper;
  /** How many programs are above it. */
  readonly depth: number;
  /** Type-checks those programs. */
  checkParents?(): Promise<void>;
  onStart?(): void;
}

export function sizeError(code: string, programBytes: number): ToolError | undefined {
  if (code.length <= programBytes && Buffer.byteLength(code) <= programBytes) return undefined;
  return new ToolError(
    "limit",
    `The program is longer than ${programBytes} bytes (limits.programBytes).`,
    "Fetch data with tools instead of writing it into the code.",
  );
}

/** Runs one program on a worker, and returns once its writes are over. Throws only if it could not start. */
export async function executeProgram(services: Services, run: RunState, program: Program): Promise<Result> {
  const { code, stopper } = program;
  const { catalog, context } = run.request;
  const input = program.input === undefined ? undefined : toJsonText(program.input);
  const worker = await acquire(services.workers, stopper);
  if (stopper.cause || !worker) {
    if (worker) services.workers.release(worker);
    return { ok: false, error: stopper.cause as ProgramError };
  }
  let calls: ProgramCalls | undefined;
  let checked: Promise<void> | undefined;
  const subject = { code, catalog, context, calls: run.calls };

  function offTheClock<Value>(work: Promise<Value>): Promise<Value> {
    run.clock.excuse(1);
    return work.finally(() => run.clock.excuse(-1));
  }

  async function check(): Promise<void> {
    await program.checkParents?.();
    const fault = await offTheClock(services.checker.sureFault(subject));
    if (!fault) return;
    if (!stopper.cause) run.notices.push(BLOCKED);
    stopper.stop(fault);
    throw new ToolError(fault.code, fault.message);
  }

  function beforeWrite(): Promise<void> {
    checked ??= check();
    return checked;
  }

  const session = startSession({
    run,
    worker,
    code,
    input,
    stopper,
    calls() {
      calls ??= openCalls(services, run, program, { beforeWrite, reply: session.send });
      return calls;
    },
  });
  program.onStart?.();
  const result = await session.result;
  services.workers.release(worker);

  await calls?.close();
  if (result.ok) {
    const gaveNothing = result.json === undefined && run.logs.length === 0 && program.depth === 0;
    const onlyRead = calls && run.calls.every(({ effect }) => effect === "read");
    const cause = gaveNothing && onlyRead && (await offTheClock(services.checker.whyNoValue(subject)));
    if (cause) run.notices.push(cause);
    return result;
  }
  const improved = stopper.cause ? result.error : await offTheClock(services.checker.improve(result.error, subject));
  return { ok: false, error: explain(improved, code, context.caller.projects ? catalog.builtIn : catalog.list()) };
}

/** Makes one call as a program would, but needs no worker. */
export async function executeCall(
  services: Services,
  run: RunState,
  name: string,
  program: Omit<Program, "code">,
): Promise<Result> {
  const { promise, resolve } = Promise.withResolvers<Result>();
  const { resultBytes } = run.request.context.limits;
  const calls = openCalls(services, run, program, {
    beforeWrite: async () => {},
    reply(kind, _id, text) {
      if (kind === "error") resolve({ ok: false, error: JSON.parse(text) });
      else if (Buffer.byteLength(text) > resultBytes) resolve({ ok: false, error: resultError(resultBytes) });
      else resolve({ ok: true, json: text });
    },
  });
  program.stopper.onStop((error) => resolve({ ok: false, error }));
  program.onStart?.();
  if (!program.stopper.cause) calls.receive(0, name, `[${toJsonText(program.input)}]`);
  const result = await promise;
  await calls.close();
  return result;
}

interface ProgramCalls extends Pick<Calls, "receive"> {
  /** Waits for the writes in flight, unless the program is stopped, and cancels all else. */
  close(): Promise<void>;
}

function openCalls(
  services: Services,
  run: RunState,
  { stopper, depth }: Omit<Program, "code">,
  options: Pick<CallsOptions, "beforeWrite" | "reply">,
): ProgramCalls {
  const children = createStopper();
  const parent = { stopper: children, depth: depth + 1, checkParents: options.beforeWrite };
  const calls = createCalls({ ...options, run, runProgram: nestedRunner(services, run, parent) });
  return {
    receive: calls.receive,
    async close() {
      await new Promise((resolve) => {
        void calls.drain().then(resolve);
        stopper.onStop(resolve);
      });
      children.stop({ code: "cancelled", message: "The program that ran this one has ended." });
      calls.abort();
    },
  };
}

/** Gives nothing if the program is stopped first. */
function acquire(workers: Workers, stopper: Stopper): Promise<WorkerProcess | undefined> {
  return new Promise((resolve, reject) => {
    const forget = stopper.onStop(() => resolve(undefined));
    workers.acquire().then((worker) => {
      forget();
      if (stopper.cause) workers.release(worker);
      else resolve(worker);
    }, reject);
  });
}

/**
 * A program may always run one child at a time outside the pool, so parents that fill the pool cannot deadlock it.
 * Further children take free places in the pool, or wait for that one.
 */
function nestedRunner(services: Services, run: RunState, parent: Omit<Program, "code">): RunProgram {
  const { caller, limits, log } = run.request.context;
  let lane: Promise<unknown> = Promise.resolve();
  let inLane = 0;

  async function runChild(code: string, input: unknown): Promise<JsonText> {
    const stopper = createStopper();
    const forget = parent.stopper.onStop(stopper.stop);
    const result = await executeProgram(services, run, { ...parent, code, input, stopper }).finally(forget);
    if (result.ok) return new JsonText(result.json ?? "null");
    throw asToolError(result.error, "the inner program");
  }

  return async ({ code, input }) => {
    if (parent.depth > MOST_DEPTH) {
      throw new ToolError(
        "limit",
        `Programs may run one another only ${MOST_DEPTH} deep.`,
        "Use a loop, not recursion.",
      );
    }
    const tooLong = sizeError(code, limits.programBytes);
    if (tooLong) throw tooLong;
    const slot = inLane > 0 ? services.slots.tryTake(caller.id) : undefined;
    if (slot) return runChild(code, input).finally(slot.free);
    inLane++;
    const child = lane.then(() => runChild(code, input)).finally(() => inLane--);
    lane = child.catch((error) => publicError(error, log));
    return child;
  };
}
