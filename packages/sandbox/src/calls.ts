import { setMaxListeners } from "node:events";
import {
  type Catalog,
  type ErrorCode,
  type InvokeHooks,
  invoke,
  publicError,
  type RunProgram,
  ToolError,
  toJsonText,
} from "@spangate/core";
import { inputOf, isClosedTo, signatureHint } from "./arguments.ts";
import { MB } from "./bounds.ts";
import type { FrameKind } from "./frames.ts";
import type { OpenRecord, ProgramContext, ProgramTool, RunState } from "./run-state.ts";

const RECORDED_INPUT_CHARACTERS = 1000;
/** A call that fails so may have taken effect first. */
const IN_DOUBT: readonly ErrorCode[] = ["timeout", "cancelled", "unavailable", "internal"];

export interface CallsOptions {
  readonly run: RunState;
  readonly runProgram: RunProgram;
  /** Awaited before each call that is not a read. */
  beforeWrite(): Promise<void>;
  reply(kind: FrameKind, id: number, text: string, flushed: () => void): void;
}

/** The tool calls of one program. */
export interface Calls {
  /** `args` is the JSON of the argument list. */
  receive(id: number, name: string, args: string): void;
  /** Starts no more calls, and resolves when the writes that have started are over. */
  drain(): Promise<unknown>;
  /** Cancels what is still going. The records do not change after this. */
  abort(): void;
}

interface Received {
  readonly id: number;
  readonly name: string;
  readonly args: string;
  readonly record: OpenRecord;
}

export function createCalls({ run, runProgram, beforeWrite, reply }: CallsOptions): Calls {
  const { catalog, context: outer, onWrite } = run.request;
  const { limits, log } = outer;
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const questions = new AbortController();
  const approve: ProgramContext["approve"] =
    run.approve && (async (request) => run.approve?.(request, questions.signal));
  const context: ProgramContext = { ...outer, signal: ended.signal, runProgram, approve };
  const queue: Received[] = [];
  const going = new Set<OpenRecord>();
  const writes = new Set<Promise<void>>();
  let taken = 0;
  let heldBytes = 0;
  let draining = false;

  const cancelled = (): ToolError => new ToolError("cancelled", "The run has ended.");

  function hold(bytes: number): void {
    heldBytes += bytes;
    run.heldBytes += bytes;
  }

  async function resolve({ name, record }: Received): Promise<Awaited<ReturnType<typeof catalog.resolve>>> {
    const tool = await catalog.resolve(name, ended.signal);
    record.tool = tool.name;
    record.effect = tool.effect;
    return tool;
  }

  // A call keeps its place until its reply has left, so that a program that does not read cannot pile replies up here.
  function freePlace(): void {
    const next = draining ? undefined : queue.shift();
    if (next) void perform(next);
    else taken--;
  }

  async function perform(call: Received): Promise<void> {
    const { id, name, args, record } = call;
    const over = Promise.withResolvers<void>();
    let tool: ProgramTool | undefined;
    let started = false;
    const hooks: InvokeHooks = {
      admitted: ({ effect }) => (effect === "read" ? undefined : beforeWrite()),
      async started({ effect }) {
        if (draining) throw cancelled();
        record.outcome = "unknown";
        if (effect !== "read") {
          writes.add(over.promise);
          await onWrite?.(run.calls);
          ended.signal.throwIfAborted();
        }
        started = true;
      },
    };
    record.startedAt = Date.now();
    going.add(record);
    const since = performance.now();
    let answer: { readonly kind: FrameKind; readonly text: string; readonly error?: ToolError };
    try {
      const found = isClosedTo(outer.caller, name) ? undefined : await resolve(call);
      tool = found;
      const resolved: Catalog<ProgramContext> = found ? { ...catalog, resolve: async () => found } : catalog;
      const values: unknown[] = JSON.parse(args);
      const input = inputOf(record.tool, found?.positional ?? [], values);
      if (input !== values[0]) record.input = clipped(JSON.stringify(input));
      answer = { kind: "result", text: toJsonText(await invoke(resolved, name, input, context, hooks)) };
    } catch (thrown) {
      const error = publicError(thrown, log);
      const hint = tool && !started && error.code === "invalid_input" ? signatureHint(tool, error.hint) : error.hint;
      answer = { kind: "error", text: JSON.stringify({ ...error.toJSON(), hint, tool: record.tool }), error };
    }
    if (!going.delete(record)) return over.resolve();

    const { kind, text, error } = answer;
    record.durationMs = performance.now() - since;
    record.outcome = !started ? "not_started" : !error ? "done" : isInDoubt(record, error) ? "unknown" : "failed";
    if (error) record.errorCode = error.code;
    else record.resultBytes = Buffer.byteLength(text);
    hold(-args.length);
    if (!draining) reply(kind, id, text, freePlace);
    if (writes.has(over.promise)) {
      await onWrite?.(run.calls).catch((err) => log.error({ err }, "the end of a write was not recorded"));
      writes.delete(over.promise);
      over.resolve();
    }
  }

  function stopQueue(): void {
    draining = true;
    queue.length = 0;
    if (going.size > 0) questions.abort(cancelled());
  }

  return {
    receive(id, name, args) {
      if (run.calls.length >= limits.programCalls) {
        return run.stop({
          code: "limit",
          message: `The program made more than ${limits.programCalls} tool calls (limits.programCalls).`,
          hint: "Do more in each call, such as one SQL statement for all the rows.",
        });
      }
      hold(args.length);
      if (run.heldBytes > limits.programHeapMb * MB) {
        return run.stop({
          code: "limit",
          message: `The program's pending calls hold more than ${limits.programHeapMb} MB of input (limits.programHeapMb).`,
          hint: "Await calls in smaller batches.",
        });
      }
      const record: OpenRecord = {
        tool: name,
        input: clipped(args.slice(1, -1)),
        outcome: "not_started",
        startedAt: Date.now(),
        durationMs: 0,
        resultBytes: 0,
      };
      const call = { id, name, args, record };
      run.calls.push(record);
      if (taken < limits.programConcurrentCalls) {
        taken++;
        void perform(call);
      } else {
        queue.push(call);
        // If it never starts, the account of writes must still know whether it was one. Its own turn reports a bad name.
        if (!isClosedTo(outer.caller, name)) resolve(call).catch(() => {});
      }
    },
    drain() {
      stopQueue();
      return Promise.all(writes);
    },
    abort() {
      stopQueue();
      for (const record of going) record.durationMs = Date.now() - record.startedAt;
      going.clear();
      hold(-heldBytes);
      ended.abort(cancelled());
    },
  };
}

function isInDoubt({ effect }: OpenRecord, { code }: ToolError): boolean {
  // An upstream server's reply can pass a limit after its work is done.
  return effect !== "read" && (IN_DOUBT.includes(code) || (effect === "external" && code === "limit"));
}

function clipped(input: string): string {
  if (input.length <= RECORDED_INPUT_CHARACTERS) return input;
  // A slice would keep the whole input alive for as long as the record.
  return `${Buffer.from(input.slice(0, RECORDED_INPUT_CHARACTERS)).toString()}…`;
}
