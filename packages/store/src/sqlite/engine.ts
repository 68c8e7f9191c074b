import { availableParallelism } from "node:os";
import { type Limits, ToolError } from "@spangate/core";
import { type Engine, failureError, type Reach, type Running, type Statement } from "../query/engine.ts";
import { type Frame, frameKinds, outOfMemory, type WorkerFailure } from "./frames.ts";
import { QueryProcess } from "./query-process.ts";

/** A worker takes about this long to start, so none is started for a statement that may end sooner. */
const slowMs = 50;
const idleMs = 5000;
/** An idle worker past this has a full page cache, and is exchanged for a fresh one. */
const idleMemoryMb = 96;
/** After this long with no statement the last worker goes too: a client's server sits unused for most of a day. */
const unusedMs = 60_000;

interface Job extends PromiseWithResolvers<string> {
  readonly statement: Statement;
  readonly queuedAt: number;
}

interface Worker {
  readonly process: QueryProcess;
  ready: boolean;
  job?: Job;
  /** When it took or finished its last job. */
  since: number;
  memoryMb: number;
}

/** Runs statements in read-only child processes: one while they are quick, and more when they hold others up. */
export class SqliteEngine implements Engine {
  readonly #path: string;
  readonly #reach: Reach;
  readonly #limits: Limits;
  readonly #workers = new Set<Worker>();
  #queue: Job[] = [];
  #lastUsed = performance.now();
  #growTimer: NodeJS.Timeout | undefined;
  readonly #shrinkTimer = setInterval(() => this.#shrink(), idleMs).unref();

  constructor(path: string, reach: Reach, limits: Limits) {
    this.#path = path;
    this.#reach = reach;
    this.#limits = limits;
  }

  start(statement: Statement): Running {
    const job = { statement, queuedAt: performance.now(), ...Promise.withResolvers<string>() };
    this.#lastUsed = job.queuedAt;
    this.#queue.push(job);
    this.#dispatch();
    return {
      result: job.promise,
      stop: (reason) => {
        job.reject(reason);
        this.#queue = this.#queue.filter((queued) => queued !== job);
        for (const worker of this.#workers) if (worker.job === job) this.#retire(worker);
        this.#dispatch();
      },
    };
  }

  warm(): void {
    if (this.#workers.size === 0) this.#spawn();
  }

  size(): number {
    return this.#workers.size;
  }

  async close(): Promise<void> {
    clearInterval(this.#shrinkTimer);
    clearTimeout(this.#growTimer);
    await Promise.all([...this.#workers].map((worker) => this.#retire(worker)));
  }

  #dispatch(): void {
    for (const worker of this.#workers) {
      const job = worker.ready && !worker.job ? this.#queue.shift() : undefined;
      if (!job) continue;
      worker.job = job;
      worker.since = performance.now();
      worker.process.send(job.statement);
    }
    if (this.#queue.length === 0) return;
    this.warm();
    this.#growTimer ??= setTimeout(() => {
      this.#growTimer = undefined;
      this.#grow();
      this.#dispatch();
    }, slowMs / 2).unref();
  }

  /** Uses a spare core for a backlog, and gives every waiting statement a worker when all are stuck. */
  #grow(): void {
    const now = performance.now();
    const starting = [...this.#workers].filter((worker) => !worker.ready).length;
    const busy = [...this.#workers].filter((worker) => worker.job);
    const waiting = this.#queue.filter((job) => now - job.queuedAt > slowMs).length;
    if (busy.length === 0 || waiting <= starting) return;
    const stuck = busy.filter((worker) => now - worker.since > slowMs).length;
    // Doubling reaches any need in a few steps, yet one slow statement beside many quick ones costs one worker.
    const spare = availableParallelism() - this.#workers.size;
    const wanted = Math.max(stuck === busy.length ? stuck - starting : 0, starting === 0 && spare > 0 ? 1 : 0);
    for (let count = Math.min(wanted, waiting - starting); count > 0; count--) this.#spawn();
  }

  #shrink(): void {
    const idle = [...this.#workers].filter(
      ({ ready, job, since }) => ready && !job && performance.now() - since > idleMs,
    );
    const isUnused = performance.now() - this.#lastUsed > unusedMs;
    for (const worker of idle.reverse()) {
      if (isUnused || this.#workers.size > 1 || worker.memoryMb > idleMemoryMb) this.#retire(worker);
    }
    if (idle.length > 0 && !isUnused) this.warm();
  }

  #spawn(): void {
    const memoryMb = this.#limits.statementMemoryMb;
    const worker: Worker = {
      ready: false,
      since: performance.now(),
      memoryMb: 0,
      process: new QueryProcess(
        { path: this.#path, reach: this.#reach, memoryMb, parentPid: process.pid },
        { frame: (frame) => this.#answered(worker, frame), exit: (...how) => this.#exited(worker, ...how) },
      ),
    };
    this.#workers.add(worker);
  }

  #retire(worker: Worker): Promise<void> {
    this.#workers.delete(worker);
    return worker.process.kill();
  }

  #answered(worker: Worker, { kind, body, memoryMb }: Frame): void {
    if (kind === frameKinds.result) worker.job?.resolve(body);
    if (kind === frameKinds.failure) {
      const { failure, detail }: WorkerFailure = JSON.parse(body);
      worker.job?.reject(failureError(failure, detail, this.#limits));
    }
    worker.ready = true;
    worker.job = undefined;
    worker.since = performance.now();
    worker.memoryMb = memoryMb || worker.memoryMb;
    // Memory that one statement left behind must not count against the next.
    if (memoryMb > Math.max(this.#limits.statementMemoryMb / 2, idleMemoryMb)) this.#retire(worker);
    this.#dispatch();
  }

  #exited(worker: Worker, stderr: string, signal: NodeJS.Signals | null): void {
    if (!this.#workers.delete(worker)) return;
    // A worker that cannot start fails a statement, or the queue would start workers for ever.
    const job = worker.ready ? worker.job : this.#queue.shift();
    if (stderr.includes(outOfMemory) || stderr.includes("out of memory"))
      job?.reject(failureError("memory", stderr, this.#limits));
    else if (signal === "SIGKILL" || signal === "SIGTERM")
      job?.reject(new ToolError("unavailable", "The statement's worker was killed.", "Run it again."));
    else job?.reject(new Error(`The query worker ended: ${stderr}`));
    this.#dispatch();
  }
}
