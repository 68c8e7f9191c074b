/** Keeps the promises that a program drops alive until the task ends, when isolated-vm looks for unhandled ones. */
export interface Keeper {
  value<Value>(value: Value): Value;
  callback(callback: unknown): unknown;
  release(): void;
}

/** A task that never yields must not fill the heap with these. */
const MOST_KEPT = 100_000;

export function createKeeper(): Keeper {
  let kept: unknown[] = [];

  function value<Value>(dropped: Value): Value {
    const holdsPromise = dropped instanceof Promise || (Array.isArray(dropped) && dropped[0] instanceof Promise);
    if (holdsPromise && kept.length < MOST_KEPT) kept.push(dropped);
    return dropped;
  }

  return {
    value,
    callback: (callback) =>
      typeof callback === "function"
        ? function (this: unknown, ...args: unknown[]) {
            return value(callback.apply(this, args));
          }
        : callback,
    release() {
      if (kept.length > 0) kept = [];
    },
  };
}
