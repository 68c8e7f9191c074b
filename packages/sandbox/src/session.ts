import type { ErrorCode } from "@spangate/core";
import { heapError, MOST_LOG_CHARACTERS, MOST_LOG_LINES } from "./bounds.ts";
import type { Calls } from "./calls.ts";
import type { Frame, FrameKind } from "./frames.ts";
import { toolGlobals } from "./globals.ts";
import type { Death, WorkerProcess } from "./pool/worker-process.ts";
import type { ProgramError } from "./run.ts";
import type { RunState, Stopper } from "./run-state.ts";

const MOST_NOTICES = 50;
const MOST_NOTICE_CHARACTERS = 1000;
/** A longer delay overflows `setTimeout`, which then fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** A program's next call often follows a reply within this, and waking a sleeping event loop would take half of it. */
const STAY_AWAKE_MS = 0.1;
/** A program that makes only a call or two gains less than the polling takes from others. */
const REPLIES_BEFORE_STAYING_AWAKE = 3;

const WORKER_DIED: ProgramError = {
  code: "unavailable",
  message: "The program's worker stopped before the program did.",
  hint: "Check which writes were made, then run it again.",
};

export type Result =
  { readonly ok: true; readonly json?: string } | { readonly ok: false; readonly error: ProgramError };

export interface SessionOptions {
  readonly run: RunState;
  readonly worker: WorkerProcess;
  readonly code: string;
  readonly input: string | undefined;
  readonly stopper: Stopper;
  /** Made at the program's first call. */
  calls(): Pick<Calls, "receive">;
}

export interface Session {
  readonly result: Promise<Result>;
  send(kind: FrameKind, id: number, text: string, flushed?: () => void): void;
}

/** The server's side of the talk with a worker, from a program's start to its value or failure. */
export function startSession({ run, worker, code, input, stopper, calls }: SessionOptions): Session {
  const { promise: result, resolve } = Promise.withResolvers<Result>();
  const { catalog, context } = run.request;
  let sent = 0;
  let working = false;
  let over = false;
  let awakeUntil = 0;
  let awake = false;
  let timer: NodeJS.Timeout | undefined;

  function setWorking(now: boolean): void {
    if (now === working) return;
    working = now;
    run.clock.work(now ? 1 : -1);
  }

  function send(kind: FrameKind, id: number, text: string, flushed?: () => void): void {
    if (over) return;
    worker.send(kind, id, text, flushed);
    sent++;
    clearTimeout(timer);
    setWorking(true);
    if (sent < REPLIES_BEFORE_STAYING_AWAKE) return;
    awakeUntil = performance.now() + STAY_AWAKE_MS;
    if (!awake) stayAwake();
  }

  function stayAwake(): void {
    awake = working && performance.now() < awakeUntil;
    if (awake) setImmediate(stayAwake);
  }

  function end(outcome: Result): void {
    if (over) return;
    over = true;
    worker.listener = undefined;
    clearTimeout(timer);
    resolve(outcome);
    forget();
    setWorking(false);
  }

  /** `text` is the tool's name as JSON, a line break, and the arguments. */
  function call(id: number, text: string): void {
    const split = text.indexOf("\n");
    calls().receive(id, JSON.parse(text.slice(0, split)), text.slice(split + 1));
  }

  function notice(text: string): void {
    if (run.notices.length < MOST_NOTICES && !run.notices.includes(text)) run.notices.push(text);
  }

  /** A worker bounds the logs of one program, and a run can have many. */
  function log(line: string): void {
    run.logCharacters += line.length;
    if (run.logs.length < MOST_LOG_LINES && run.logCharacters <= MOST_LOG_CHARACTERS) run.logs.push(line);
    else notice("The logs were full, and later lines were dropped.");
  }

  function frame({ kind, id, text }: Frame): void {
    if (kind === "call") call(id, text);
    else if (kind === "value") end(text === "" ? { ok: true } : { ok: true, json: text });
    else if (kind === "failure") end({ ok: false, error: parseFailure(text, context.limits.programHeapMb) });
    else if (kind === "log") log(text);
    else if (kind === "notice") notice(text.slice(0, MOST_NOTICE_CHARACTERS));
    else if (kind === "wait" && id === sent) {
      // The worker waits, and has read all that was sent.
      setWorking(false);
      if (text === "0") send("timer", 0, "");
      else if (text && !over) timer = setTimeout(send, Math.min(Number(text), LONGEST_TIMER_MS), "timer", 0, "");
    }
  }

  function died({ outOfMemory, detail }: Death): void {
    if (!outOfMemory) context.log.warn({ detail }, "a sandbox worker died during a run");
    end({ ok: false, error: outOfMemory ? heapError(context.limits.programHeapMb) : WORKER_DIED });
  }

  const forget = stopper.onStop((error) => {
    // A worker that only waits can be told, which saves starting another.
    if (working) worker.kill();
    else worker.send("stop", 0, "");
    end({ ok: false, error });
  });
  worker.listener = { frame, died };
  if (worker.tools !== catalog.builtIn) {
    worker.tools = catalog.builtIn;
    worker.send("tools", 0, JSON.stringify(toolGlobals(catalog.builtIn)));
  }
  if (input !== undefined) worker.send("input", 0, input);
  // As JSON, since UTF-8 cannot carry half a surrogate pair.
  worker.send("start", 0, JSON.stringify(code));
  setWorking(true);
  return { result, send };
}

/** How the engine refuses an allocation that it can see is too large. */
const TOO_LARGE = /^RangeError: (Array buffer allocation failed|Invalid string length)$/;

const CODES: Record<ErrorCode, true> = {
  invalid_input: true,
  not_found: true,
  conflict: true,
  forbidden: true,
  denied: true,
  limit: true,
  timeout: true,
  cancelled: true,
  unavailable: true,
  upstream: true,
  syntax: true,
  runtime: true,
  internal: true,
};

/** The text was made where the program could tamper with it, so no field is taken on trust. */
function parseFailure(json: string, heapMb: number): ProgramError {
  const { code, message, hint, tool, line } = JSON.parse(json || "null") ?? {};
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value.slice(0, 10_000) : undefined);
  return {
    code: typeof code === "string" && Object.hasOwn(CODES, code) ? (code as ErrorCode) : "runtime",
    message: text(message) ?? "The program failed.",
    hint: text(hint),
    tool: text(tool),
    line: Number.isInteger(line) && line > 0 ? line : undefined,
    ...(TOO_LARGE.test(text(message) ?? "") && heapError(heapMb)),
  };
}
