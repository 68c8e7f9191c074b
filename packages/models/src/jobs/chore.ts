import type { Log } from "@spangate/core";

export interface Chore {
  /** Asked during a run, it runs once more afterwards. A failure is logged, since the next run may work. */
  run(): Promise<void>;
  idle(): Promise<void>;
}

/** Background work that never overlaps itself. */
export function createChore(log: Log, task: () => Promise<void>): Chore {
  let last = Promise.resolve();
  let queued = false;
  return {
    run() {
      if (queued) return last;
      queued = true;
      last = last
        .then(() => {
          queued = false;
          return task();
        })
        .catch((error) => log.warn({ err: error }, "the job queue could not use the database"));
      return last;
    },
    idle: () => last,
  };
}
