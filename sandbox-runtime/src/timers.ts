import type { timerGlobalNames } from "./bridge.ts";

/** A program that has returned waits for a timeout that is due this soon, and drops later ones. */
const GRACE_MS = 1000;

// Taken before the program runs, which may stop the clock to test something.
const { now } = Date;

interface Timer {
  readonly id: number;
  readonly due: number;
  readonly run: () => unknown;
  readonly repeats: boolean;
  /** A timeout that only bounded a race, now over. Nothing is lost if it never fires. */
  raceOver: boolean;
}

export interface Timers {
  readonly globals: Record<(typeof timerGlobalNames)[number], unknown>;
  /** Marks the start of a task: the timers that a race can claim are those set since. */
  beginTask(): void;
  /** Claims the last of those timers, one for each contender that must lose, and gives the function that says when it is over. */
  beginRace(contenders: number): () => void;
  fireNext(): void;
  /** Infinity when there is no timer. */
  msUntilNext(): number;
  /** Whether a program that has returned should still wait. */
  worthWaiting(): boolean;
  abandoned(): number;
}

export function createTimers(): Timers {
  const live = new Map<number, Timer>();
  // Soonest first. A cleared timer stays until it comes to the front.
  const queue: Timer[] = [];
  let ofThisTask: Timer[] = [];
  let lastId = 0;

  function schedule(id: number, callback: unknown, ms: unknown, args: unknown[], repeats: boolean): number {
    if (typeof callback !== "function") throw new TypeError("A timer's first argument must be a function.");
    const run = (): unknown => {
      if (repeats) schedule(id, callback, ms, args, true);
      return callback(...args);
    };
    const timer = { id, due: now() + Math.max(Number(ms) || 0, 1), run, repeats, raceOver: false };
    queue.splice(queue.findLastIndex(({ due }) => due <= timer.due) + 1, 0, timer);
    live.set(id, timer);
    ofThisTask.push(timer);
    return id;
  }

  function next(): Timer | undefined {
    while (queue[0] && !live.has(queue[0].id)) queue.shift();
    return queue[0];
  }

  const clear = (id: unknown): void => void live.delete(Number(id));
  const awaited = (): Timer[] => [...live.values()].filter(({ raceOver }) => !raceOver);
  return {
    globals: {
      setTimeout: (callback: unknown, ms: unknown, ...args: unknown[]) => schedule(++lastId, callback, ms, args, false),
      setInterval: (callback: unknown, ms: unknown, ...args: unknown[]) => schedule(++lastId, callback, ms, args, true),
      clearTimeout: clear,
      clearInterval: clear,
      queueMicrotask: (callback: () => void) => void Promise.resolve().then(() => callback()),
      sleep: (ms: unknown) => new Promise((resolve) => schedule(++lastId, resolve, ms, [], false)),
    },
    beginTask() {
      ofThisTask = [];
    },
    beginRace(contenders) {
      const bounds = ofThisTask.splice(Math.max(ofThisTask.length - contenders + 1, 0));
      return () => {
        for (const timer of bounds) timer.raceOver = true;
      };
    },
    fireNext() {
      const timer = next();
      if (!timer || timer.due > now()) return;
      queue.shift();
      live.delete(timer.id);
      timer.run();
    },
    msUntilNext: () => Math.max((next()?.due ?? Infinity) - now(), 0),
    worthWaiting: () =>
      live.values().some(({ due, repeats, raceOver }) => !repeats && !raceOver && due <= now() + GRACE_MS),
    abandoned: () => awaited().length,
  };
}
