import { AGAIN, type Failure, type Guest, type Host, PROGRAM_FILE, type Rejection } from "./bridge.ts";
import { createCalls } from "./calls.ts";
import { parse, stringify } from "./encode.ts";
import { failureOf, lineOf, runtime } from "./failure.ts";
import { evaluate, installGlobals } from "./globals.ts";
import { createRejections, type Rejections } from "./rejections.ts";
import { createTimers, type Timers } from "./timers.ts";
import { sendValue } from "./value.ts";

const UNHANDLED = "Nothing awaited or caught this promise. Await every call, and use for…of, not forEach(async …).";
const TOO_EARLY =
  "The program returned while an async function that nothing awaited was still running, so the value may lack its work. Use for…of or Promise.all, not forEach(async …).";

/** Readies a fresh context for one program, and gives the function through which the worker drives it. */
export function install(host: Host): Guest {
  const rejections = createRejections();
  const calls = createCalls(host, rejections);
  const settled = new Map<unknown, unknown>();
  let timers: Timers | undefined;
  let returned: { readonly value: unknown } | undefined;

  installGlobals(host, calls, () => {
    timers ??= createTimers();
    return timers;
  });

  Promise.withResolvers = rejections.withResolvers;
  const { race } = Promise;
  Promise.race = function (this: PromiseConstructor, contenders: Iterable<unknown>) {
    if (!timers) return race.call(this, contenders as unknown[]);
    const all = [...contenders];
    return race.call(this, all).finally(timers.beginRace(all.length));
  };

  function report(failure: Failure, advice?: string): void {
    // A program that wraps a call's error in one of its own keeps the message and drops the hint.
    const wrapped = calls.lastError();
    const hint = failure.hint ?? (wrapped && failure.message.includes(wrapped.message) ? wrapped.hint : undefined);
    host("failure", stringify({ ...failure, hint: advice && hint ? `${advice} ${hint}` : (advice ?? hint) }));
  }

  const fail = (thrown: unknown): void => report(failureOf(thrown));

  async function main(source: string): Promise<void> {
    try {
      const program = evaluate(`${source}\n//# sourceURL=${PROGRAM_FILE}`) as (rejections: Rejections) => unknown;
      returned = { value: await program(rejections) };
      if (returned.value !== undefined && rejections.hasLooseWork()) host("notice", TOO_EARLY);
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

  function reportStray({ name, message, stack }: Rejection): void {
    report(runtime(name ? `${name}: ${message}` : message, lineOf(stack)), UNHANDLED);
  }

  function poll(): number {
    const wait = timers ? timers.msUntilNext() : Infinity;
    if (calls.pending() > 0 || (returned ? timers?.worthWaiting() : wait < Infinity)) return wait;
    const unhandled = rejections.first();
    if (unhandled) {
      report(failureOf(unhandled.reason), UNHANDLED);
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
      else if (event === "timer") timers?.fireNext();
      else reportStray(parse(text));
    } catch (thrown) {
      fail(thrown);
    }
    return AGAIN;
  };
}

function abandonedNotice(count: number): string {
  return `The program ended with ${count === 1 ? "a timer" : `${count} timers`} pending, whose work was not done. Await what must finish.`;
}
