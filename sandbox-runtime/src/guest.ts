import { AGAIN, type Failure, type Guest, type Host, PROGRAM_FILE, type Rejection } from "./bridge.ts";
import { createCalls } from "./calls.ts";
import { parse, stringify } from "./encode.ts";
import { failureOf, lineOf, runtime } from "./failure.ts";
import { evaluate, installGlobals } from "./globals.ts";
import { createKeeper, type Keeper } from "./keeper.ts";
import { type Rejections, watchRejections } from "./rejections.ts";
import { createTimers, type Timers } from "./timers.ts";
import { sendValue } from "./value.ts";

/** Readies a fresh context for one program, and gives the function through which the worker drives it. */
export function install(host: Host): Guest {
  const calls = createCalls(host);
  const keeper = createKeeper();
  const settled = new Map<unknown, unknown>();
  let timers: Timers | undefined;
  let rejections: Rejections | undefined;
  let returned: { readonly value: unknown } | undefined;

  installGlobals(host, calls, () => {
    timers ??= createTimers();
    return timers;
  });

  const { race } = Promise;
  Promise.race = function (this: PromiseConstructor, contenders: Iterable<unknown>) {
    const winner = race.call(this, contenders as unknown[]);
    return timers ? winner.finally(timers.beginRace()) : winner;
  };

  const report = (failure: Failure): void => host("failure", stringify(failure));
  const fail = (thrown: unknown): void => report(failureOf(thrown));

  async function main(source: string): Promise<void> {
    try {
      returned = {
        value: await (evaluate(`${source}\n//# sourceURL=${PROGRAM_FILE}`) as (keeper: Keeper) => unknown)(keeper),
      };
    } catch (thrown) {
      fail(thrown);
    }
  }

  async function awaitWithin(value: unknown, promises: Promise<unknown>[]): Promise<void> {
    returned = undefined;
    try {
      await Promise.all(promises.map(async (promise) => settled.set(promise, await promise)));
      returned = { value };
    } catch (thrown) {
      fail(thrown);
    }
  }

  function reportUnhandled({ name, message, stack = "" }: Rejection): void {
    const error = calls.errorWith(stack);
    const failure = error ? failureOf(error) : runtime(name ? `${name}: ${message}` : message, lineOf(stack));
    const advice = "Nothing awaited or caught this promise. Await every call, and use for…of, not forEach(async …).";
    report({ ...failure, hint: failure.hint ? `${advice} ${failure.hint}` : advice });
  }

  function poll(): number {
    keeper.release();
    const wait = timers ? timers.msUntilNext() : Infinity;
    if (calls.pending() > 0 || (returned ? timers?.worthWaiting() : wait < Infinity)) return wait;
    const unhandled = rejections?.first();
    if (unhandled) {
      reportUnhandled(unhandled);
    } else if (!returned) {
      report({
        code: "runtime",
        message: "The program waits for a promise that can never settle: no call or timer is pending.",
        hint: "Check that every new Promise(…) calls resolve.",
      });
    } else {
      const promises = sendValue(host, returned.value, settled);
      if (promises.length > 0) void awaitWithin(returned.value, promises);
      else if (timers?.abandoned()) host("notice", abandonedNotice(timers.abandoned()));
    }
    return AGAIN;
  }

  return (event, id, text) => {
    try {
      if (event === "poll") return poll();
      timers?.beginTask();
      if (event === "result") calls.resolve(id, text);
      else if (event === "error") calls.reject(id, text);
      else if (event === "start") void main(text);
      else if (event === "timer") keeper.value(timers?.fireNext());
      else {
        rejections ??= watchRejections();
        rejections.report(parse(text));
      }
    } catch (thrown) {
      fail(thrown);
    }
    return AGAIN;
  };
}

function abandonedNotice(count: number): string {
  return `The program ended with ${count === 1 ? "a timer" : `${count} timers`} pending, whose work was not done. Await what must finish.`;
}
