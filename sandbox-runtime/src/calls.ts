import type { CallError, Host } from "./bridge.ts";
import { type Change, encode, LABEL, parse } from "./encode.ts";
import { CodedError } from "./failure.ts";
import type { Rejections } from "./rejections.ts";

export interface Calls {
  call(tool: string, args: unknown[]): Promise<unknown>;
  resolve(id: number, json: string): void;
  reject(id: number, json: string): void;
  pending(): number;
  lastError(): CodedError | undefined;
}

interface PendingCall extends PromiseWithResolvers<unknown> {
  site: Error;
}

export function createCalls(host: Host, rejections: Rejections): Calls {
  const pending = new Map<number, PendingCall>();
  let lastError: CodedError | undefined;
  let lastId = 0;

  function take(id: number): PendingCall {
    const call = pending.get(id) as PendingCall;
    pending.delete(id);
    return call;
  }

  return {
    call(tool, given) {
      const args = isFromMap(given) ? [given[0]] : given;
      const call = rejections.withResolvers<unknown>() as PendingCall;
      call.site = new Error();
      try {
        const changed = (change: Change, path: () => string): void => {
          if (!change.faithful) throw new CodedError(refusalOf(tool, change.what, path()), call.site);
        };
        let json = "";
        for (const arg of args) json += `,${arg === undefined ? "null" : encode(arg, { changed, drain: Array.from })}`;
        host("call", ++lastId, tool, `[${json.slice(1)}]`);
        pending.set(lastId, call);
      } catch (error) {
        call.reject(error);
      }
      return call.promise;
    },
    resolve(id, json) {
      take(id).resolve(parse(json));
    },
    reject(id, json) {
      const call = take(id);
      lastError = new CodedError(parse(json) as CallError, call.site);
      call.reject(lastError);
    },
    pending: () => pending.size,
    lastError: () => lastError,
  };
}

/** `inputs.map(tool)` passes an index and the array too. */
function isFromMap(args: unknown[]): boolean {
  return args.length === 3 && typeof args[1] === "number" && Array.isArray(args[2]) && args[2][args[1]] === args[0];
}

function refusalOf(tool: string, what: string, path: string): CallError {
  const hints: Record<string, string> = {
    "a Promise": "Put await before the call that made it.",
    "a Map": "Pass Object.fromEntries(map) or [...map].",
  };
  return {
    code: "invalid_input",
    message: `Bad input for ${tool}. ${path.replace(/^\./, "") || "The argument"} is ${what}, which JSON cannot hold.`,
    hint: hints[what] ?? "A tool takes objects, arrays, strings, finite numbers, booleans and null.",
    tool,
  };
}

/** `mcp`, under which any name is a server and any name under that a tool. The host says which exist. */
export function createMcp(calls: Calls): object {
  const server = (label: string, awaited: boolean): object =>
    namespace(label, (name) => {
      if (name === "then" && awaited) return undefined;
      return (...args: unknown[]) =>
        // `await mcp.server` calls `then` with functions, which no tool takes.
        name === "then" && typeof args[0] === "function"
          ? args[0](server(label, true))
          : calls.call(`${label}.${name}`, args);
    });
  return namespace("mcp", (name) => server(`mcp.${name}`, false), "then");
}

function namespace(label: string, member: (name: string) => unknown, absent?: string): object {
  const shown = (): string => `[${label}]`;
  const own = { [LABEL]: shown(), [Symbol.toPrimitive]: shown, toJSON: shown };
  return new Proxy(Object.create(own), {
    get: (target, name) =>
      typeof name === "symbol" || name === "toJSON" || name === absent ? target[name] : member(name),
    ownKeys() {
      throw new CodedError({
        code: "runtime",
        message: `${label} cannot be listed.`,
        hint: "Find tools with searchTools({query}).",
      });
    },
  });
}
