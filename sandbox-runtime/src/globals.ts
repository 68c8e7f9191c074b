import { type Host, timerGlobalNames, webGlobalNames } from "./bridge.ts";
import { type Calls, createMcp } from "./calls.ts";
import { createConsole } from "./console.ts";
import { parse } from "./encode.ts";
import { CodedError } from "./failure.ts";
import type { Timers } from "./timers.ts";

type Globals = Record<string, unknown>;

// biome-ignore lint/security/noGlobalEval: running source is what the isolate is for
export const evaluate: (source: string) => unknown = globalThis.eval;

/** Each global is made when a program first names it, by a proxy behind the global object, so unused ones are free. */
export function installGlobals(host: Host, calls: Calls, timers: () => Timers): void {
  const global = globalThis as Globals;
  let web: Globals | undefined;

  function makerOf(name: string): (() => unknown) | undefined {
    if (name === "console") return () => createConsole(host);
    if (name === "mcp") return () => createMcp(calls);
    if (name === "input") return () => parseInput(host("input"));
    if (name === "callTool") {
      return () =>
        (tool: unknown, ...args: unknown[]) => {
          if (typeof tool === "string") return calls.call(tool, args);
          throw new TypeError('callTool takes a name and then the arguments: callTool("listPrompts", { limit: 5 }).');
        };
    }
    if (host("isTool", name)) return () => ({ [name]: (...args: unknown[]) => calls.call(name, args) })[name];
    if (timerGlobalNames.some((known) => known === name)) return () => (timers().globals as Globals)[name];
    if (!webGlobalNames.some((known) => known === name)) return undefined;
    return () => {
      web ??= (evaluate(host("webBundle")) as (host: Host) => Globals)(host);
      return web[name];
    };
  }

  const behind = new Proxy(Object.getPrototypeOf(global), {
    has: (target, name) => name in target || (typeof name === "string" && makerOf(name) !== undefined),
    get(target, name) {
      const make = typeof name === "string" && makerOf(name);
      if (!make) return target[name];
      const value = make();
      Reflect.defineProperty(global, name, { value, writable: true, configurable: true });
      return value;
    },
  });

  // The memory of the last three is not counted against the isolate's heap.
  delete global.console;
  delete global.WebAssembly;
  delete global.SharedArrayBuffer;
  refuseResizableBuffers();
  Object.setPrototypeOf(global, behind);
}

function parseInput(json: string | undefined): unknown {
  return json === undefined ? undefined : parse(json);
}

function refuseResizableBuffers(): void {
  const fixed = new Proxy(ArrayBuffer, {
    construct(target, [length, options], newTarget) {
      if (options?.maxByteLength === undefined) return Reflect.construct(target, [length], newTarget);
      throw new CodedError({
        code: "limit",
        message: "A resizable ArrayBuffer is not available, since limits.programHeapMb could not bound it.",
        hint: "Leave out maxByteLength.",
      });
    },
  });
  ArrayBuffer.prototype.constructor = fixed;
  globalThis.ArrayBuffer = fixed;
}
