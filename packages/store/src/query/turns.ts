import { setTimeout } from "node:timers/promises";

export type InTurn = <T>(work: () => T) => Promise<T>;

/** Runs blocking work one piece at a time, and after each leaves the main thread to others for as long as it took. */
export function createTurns(): InTurn {
  let free: Promise<unknown> = Promise.resolve();
  return (work) => {
    const started = free.then(() => performance.now());
    const result = started.then(work);
    free = Promise.allSettled([result]).then(async () => setTimeout(performance.now() - (await started)));
    return result;
  };
}
