import { type ChildProcess, fork } from "node:child_process";
import { distPath, type Log } from "@spangate/core";
import type { Answer, Numbered, Question } from "./finding.ts";
import { killGroup } from "./kill-group.ts";

/** Longer than an agent takes to write its next program. */
const IDLE_MS = 30_000;
const TIMEOUT_MS = 10_000;

export interface Compiler {
  /** Finds nothing if the compiler fails: the check is a help, and each call is validated anyway. */
  ask(question: Question): Promise<Answer>;
  close(): Promise<void>;
}

interface Running {
  readonly child: ChildProcess;
  readonly pending: Map<number, (answer: Answer) => void>;
  readonly idle: NodeJS.Timeout;
  readonly gone: Promise<void>;
}

/** A process that starts at the first check and ends when none has come for a while. */
export function createCompiler(log: Log): Compiler {
  let running: Running | undefined;
  let lastId = 0;
  let closed = false;

  function stop(ended: Running): void {
    if (running !== ended) return;
    running = undefined;
    clearTimeout(ended.idle);
    if (ended.child.pid) killGroup(ended.child.pid);
    for (const resolve of ended.pending.values()) resolve({ findings: [] });
  }

  function start(): Running {
    const child = fork(distPath("type-check.worker.js"), {
      execArgv: [],
      env: {},
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      detached: process.platform !== "win32",
    });
    const { promise: gone, resolve } = Promise.withResolvers<void>();
    const idle = setTimeout(() => started.pending.size === 0 && stop(started), IDLE_MS).unref();
    const started: Running = { child, pending: new Map(), idle, gone };
    const died = (cause: unknown): void => {
      if (running === started) log.warn({ cause: String(cause) }, "the type checker stopped");
      stop(started);
      resolve();
    };
    child.on("error", died).on("exit", (code, signal) => died(signal ?? code));
    child.on("message", (answer: Numbered<Answer>) => started.pending.get(answer.id)?.(answer));
    child.unref();
    child.channel?.unref();
    return started;
  }

  return {
    async ask(question) {
      if (closed) return { findings: [] };
      running ??= start();
      const current = running;
      const id = ++lastId;
      const timer = setTimeout(() => {
        log.warn({}, "the type check took too long, and was skipped");
        stop(current);
      }, TIMEOUT_MS);
      const answer = await new Promise<Answer>((resolve) => {
        current.pending.set(id, resolve);
        current.child.send?.({ ...question, id });
      });
      clearTimeout(timer);
      current.pending.delete(id);
      if (running === current) current.idle.refresh();
      return answer;
    },
    async close() {
      closed = true;
      const last = running;
      if (!last) return;
      last.child.ref();
      stop(last);
      await last.gone;
    },
  };
}
