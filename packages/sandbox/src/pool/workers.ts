import { availableParallelism } from "node:os";
import { type Limits, type Log, ToolError } from "@spangate/core";
import { startWorker, type WorkerProcess } from "./worker-process.ts";

const SHRINK_EVERY_MS = 3000;
/** About the time that a worker takes to make its next isolate. */
const RECOVERY_MS = 2;
/** So many runs on a worker that had not recovered earn a second one, to take turns with. */
const HURRIED_RUNS_FOR_SPARE = 3;
/** A worker that has served so many runs holds some 20 MB more than a new one, so a quiet pool replaces it. */
const RUNS_BEFORE_RENEWAL = 200;

export interface Workers {
  warm(): void;
  /** The first worker to come free or to start. The caller must `release` it. */
  acquire(): Promise<WorkerProcess>;
  release(worker: WorkerProcess): void;
  pids(): number[];
  idle(): number;
  close(): Promise<void>;
}

export const closedError = (): ToolError => new ToolError("unavailable", "The server is shutting down.");

/** The processes. How many runs may ask for one at a time is for `Slots` to say. */
export function createWorkers(limits: Limits, log: Log): Workers {
  const all = new Set<WorkerProcess>();
  let idle: { readonly worker: WorkerProcess; readonly since: number }[] = [];
  const waiting: PromiseWithResolvers<WorkerProcess>[] = [];
  // A run that waits is usually served sooner by a worker that comes free than by one that starts.
  const mostStarting = Math.max(availableParallelism() >> 1, 2);
  let starting = 0;
  let leased = 0;
  let mostLeased = 0;
  let hurriedRuns = 0;
  let runsSinceRenewal = 0;
  let closed = false;

  function start(): void {
    const worker = startWorker(limits);
    let ready = false;
    all.add(worker);
    starting++;
    worker.hold(waiting.length > 0);
    worker.listener = {
      frame() {
        ready = true;
        starting--;
        offer(worker);
      },
      died() {},
    };
    void worker.closed.then(({ detail }) => {
      all.delete(worker);
      idle = idle.filter((entry) => entry.worker !== worker);
      if (ready) return;
      starting--;
      if (closed) return;
      log.error({ detail }, "a sandbox worker did not start");
      waiting.shift()?.reject(new ToolError("unavailable", "The sandbox did not start.", "The server's log says why."));
      grow();
    });
  }

  function grow(): void {
    while (!closed && starting < Math.min(waiting.length, mostStarting)) start();
  }

  function lease(worker: WorkerProcess): WorkerProcess {
    mostLeased = Math.max(mostLeased, ++leased);
    runsSinceRenewal++;
    worker.hold(true);
    return worker;
  }

  function offer(worker: WorkerProcess): void {
    // `close` is waiting for this worker's end, and needs it to hold the process until then.
    if (closed) return;
    worker.listener = undefined;
    const waiter = waiting.shift();
    if (waiter) {
      waiter.resolve(lease(worker));
      grow();
    } else {
      worker.hold(false);
      idle.push({ worker, since: performance.now() });
    }
  }

  const shrinker = setInterval(() => {
    if (mostLeased === 0 && runsSinceRenewal >= RUNS_BEFORE_RENEWAL) {
      runsSinceRenewal = 0;
      for (const { worker } of idle.splice(0)) worker.kill();
      start();
    }
    const wanted = Math.max(mostLeased + (hurriedRuns > 0 ? 1 : 0), 1);
    for (const { worker } of idle.splice(0, idle.length + leased - wanted)) worker.kill();
    mostLeased = leased;
    hurriedRuns = 0;
  }, SHRINK_EVERY_MS).unref();

  return {
    warm() {
      if (!closed && all.size === 0) start();
    },
    async acquire() {
      if (closed) throw closedError();
      if (performance.now() - (idle.at(-1)?.since ?? -Infinity) < RECOVERY_MS) hurriedRuns++;
      const rested = idle.shift();
      if (rested) {
        if (hurriedRuns >= HURRIED_RUNS_FOR_SPARE && all.size === 1 && limits.programWorkers > 1) start();
        return lease(rested.worker);
      }
      const waiter = Promise.withResolvers<WorkerProcess>();
      waiting.push(waiter);
      for (const worker of all) if (worker.listener) worker.hold(true);
      grow();
      return waiter.promise;
    },
    release(worker) {
      leased--;
      worker.listener = undefined;
      if (worker.usable) return offer(worker);
      worker.kill();
      if (!closed && idle.length + starting + leased === 0) start();
    },
    pids: () => [...all].flatMap(({ pid }) => pid ?? []),
    idle: () => idle.length,
    async close() {
      closed = true;
      clearInterval(shrinker);
      for (const waiter of waiting.splice(0)) waiter.reject(closedError());
      for (const worker of all) {
        worker.hold(true);
        worker.kill();
      }
      await Promise.all([...all].map((worker) => worker.closed));
    },
  };
}
