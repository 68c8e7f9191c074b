import {
  type Call,
  createCatalog,
  createPolicy,
  defaultLimits,
  invoke,
  type Log,
  localCaller,
  type Tool,
  toJsonText,
} from "@spangate/core";
import type { Store } from "@spangate/store";
import { openTestStore } from "@spangate/store/testing";
import type { ToolContext } from "../context.ts";

export interface TestTools<Context> extends AsyncDisposable {
  readonly store: Store;
  /** Gives the result as a program would get it, through JSON. */
  call(name: string, input?: unknown, overrides?: Partial<Context>): Promise<ReturnType<typeof JSON.parse>>;
}

const log: Log = { info() {}, warn() {}, error: (fields, message) => console.error(message, fields) };

/** A local admin whose deletes need no approval. */
export const testCall: Call = {
  caller: localCaller,
  signal: new AbortController().signal,
  policy: createPolicy({ "*": "allow" }),
  limits: defaultLimits,
  log,
};

type Services<Context> = Omit<Context, keyof ToolContext>;

/** Calls tools through `invoke` on a store that is already open. */
export function toolCaller<Context extends ToolContext>(
  store: Store,
  tools: readonly Tool<Context>[],
  services?: Services<Context>,
): TestTools<Context>["call"] {
  const catalog = createCatalog(tools);
  const context = { ...testCall, store, ...services } as Context;
  return async (name, input, overrides) =>
    JSON.parse(toJsonText(await invoke(catalog, name, input, { ...context, ...overrides })));
}

export async function openTestTools<Context extends ToolContext>(
  backend: Parameters<typeof openTestStore>[0],
  tools: readonly Tool<Context>[],
  extend?: (store: Store) => Services<Context> | Promise<Services<Context>>,
): Promise<TestTools<Context>> {
  const store = await openTestStore(backend);
  return {
    store,
    call: toolCaller(store, tools, await extend?.(store)),
    [Symbol.asyncDispose]: async () => store[Symbol.asyncDispose](),
  };
}
