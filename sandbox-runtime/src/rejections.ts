import type { Rejection } from "./bridge.ts";

export interface Rejections {
  report(rejection: Rejection): void;
  /** The first rejection that is still unhandled. */
  first(): Rejection | undefined;
}

/**
 * isolated-vm reports a rejection at the end of the task in which it happened, and never says that it was handled
 * later, as in `const b = second(); await first(); try { await b } catch {}`. Both `await` and `then` read a promise's
 * `constructor`, so from the first report on, a getter there sees which rejected promises the program comes back to.
 */
export function watchRejections(): Rejections {
  const reported: Rejection[] = [];
  const seen = new WeakSet<object>();
  const forgiven = new WeakSet<object>();

  function forgive(reason: unknown): void {
    const isObject = typeof reason === "object" && reason !== null;
    if (isObject && forgiven.has(reason)) return;
    const index = reported.findIndex((rejection) => describes(rejection, reason));
    if (index < 0) return;
    reported.splice(index, 1);
    if (isObject) forgiven.add(reason);
  }

  const { then } = Promise.prototype;
  Object.defineProperty(Promise.prototype, "constructor", {
    configurable: true,
    get(this: object) {
      if (reported.length > 0 && this instanceof Promise && !seen.has(this)) {
        seen.add(this);
        // The handler of a promise that is rejected already runs before the microtask queued after it.
        let already = true;
        then.call(this, undefined, (reason) => already && forgive(reason));
        const marker = Promise.resolve();
        seen.add(marker);
        then.call(marker, () => {
          already = false;
        });
      }
      return Promise;
    },
  });

  return { report: (rejection) => void reported.push(rejection), first: () => reported[0] };
}

function describes({ name, message, stack }: Rejection, reason: unknown): boolean {
  if (typeof reason !== "object" || reason === null) return name === undefined && message === String(reason);
  if (reason instanceof Error) return stack === reason.stack;
  return name !== undefined && !stack;
}
