export interface Rejections {
  /** Follows a promise that has no handler yet, and gives it back. Any other value passes. */
  watch<Value>(value: Value): Value;
  /** Like `watch`, for the promise of an async function. */
  watchWork<Value>(value: Value): Value;
  /** `Promise.withResolvers`, with its promise watched. */
  withResolvers<Value>(): PromiseWithResolvers<Value>;
  /** The reason of the first rejection that is still unhandled. */
  first(): { readonly reason: unknown } | undefined;
  /** Whether an async function is still going that nothing awaits. */
  hasLooseWork(): boolean;
}

const { getPrototypeOf, setPrototypeOf } = Reflect;
const { prototype: promisePrototype } = Promise;
const withResolvers = Promise.withResolvers.bind(Promise);
const { then } = promisePrototype;

/**
 * isolated-vm's own account of unhandled rejections loses those whose promise is collected, and never says that one was
 * handled later, as in `const b = second(); await first(); try { await b } catch {}`. Both `await` and `then` read a
 * promise's `constructor`, so a promise has a prototype with a getter there until the program first comes back to it.
 */
export function createRejections(): Rejections {
  const unhandled = new Map<unknown, { readonly reason: unknown }>();
  const looseWork = new Set<unknown>();
  const ignored = Object.create(promisePrototype, {
    constructor: {
      get(this: object) {
        setPrototypeOf(this, promisePrototype);
        unhandled.delete(this);
        looseWork.delete(this);
        return promisePrototype.constructor;
      },
    },
  });

  function watch<Value>(value: Value, ended?: () => void): Value {
    if (typeof value !== "object" || value === null || getPrototypeOf(value) !== promisePrototype) return value;
    then.call(value, ended, (reason) => {
      ended?.();
      if (getPrototypeOf(value) === ignored) unhandled.set(value, { reason });
    });
    setPrototypeOf(value, ignored);
    return value;
  }

  return {
    watch,
    watchWork(value) {
      watch(value, () => void looseWork.delete(value));
      looseWork.add(value);
      return value;
    },
    withResolvers<Value>() {
      const made = withResolvers<Value>();
      watch(made.promise);
      return made;
    },
    first: () => unhandled.values().next().value,
    hasLooseWork: () => looseWork.size > 0,
  };
}
