import { AGAIN, type GuestEvent, type Rejection } from "@spangate/sandbox-runtime";
import { heapError, resultError } from "../bounds.ts";
import type { Channel } from "./channel.ts";
import type { FreshIsolate } from "./isolates.ts";
import { openLogs } from "./logs.ts";
import { COMPUTING, type WorkerSettings } from "./settings.ts";
import { serveWeb } from "./web-services.ts";

/** The frame that ends a run. A `value` with no text is a program that gave none. */
export interface Ending {
  readonly kind: "value" | "failure";
  readonly text: string;
}

export interface Execution {
  readonly source: string;
  readonly input: string | undefined;
  readonly tools: ReadonlySet<string>;
  readonly isolate: FreshIsolate;
  readonly channel: Channel;
  readonly settings: WorkerSettings;
  readonly shared: Int32Array;
  webBundle(): string;
}

export const failed = (error: object): Ending => ({ kind: "failure", text: JSON.stringify(error) });

/**
 * The event loop of one program. Each reply is a task of its own, after which the guest's microtasks have all run.
 * Gives nothing if the server stops the program.
 */
export function execute(execution: Execution): Ending | undefined {
  const { source, input, tools, isolate, channel, settings, shared, webBundle } = execution;
  const logs = openLogs(channel);
  let web: ReturnType<typeof serveWeb> | undefined;
  let ending: Ending | undefined;

  const guest = isolate.open({
    call(id, tool, args) {
      if (!ending) channel.write("call", id, `${JSON.stringify(tool.slice(0, 1000))}\n${args}`);
    },
    log: logs.add,
    notice: (text) => channel.write("notice", 0, text),
    value(json = "") {
      const fits = Buffer.byteLength(json) <= settings.resultBytes;
      ending ??= fits ? { kind: "value", text: json } : failed(resultError(settings.resultBytes));
    },
    failure(text = "") {
      ending ??= { kind: "failure", text };
    },
    isTool: (name) => tools.has(name),
    input: () => input,
    webBundle,
    web(service, args) {
      web ??= serveWeb();
      return web(service, args);
    },
  });

  function task(event: GuestEvent, id = 0, text = ""): number {
    try {
      return guest(event, id, text);
    } catch (thrown) {
      // The guest catches all that it can, so this is the memory limit or a rejection that nothing handled.
      if (isolate.isDisposed()) ending = failed(heapError(settings.heapMb));
      else if (event === "unhandled") ending = failed({ code: "runtime", message: rejectionOf(thrown).message });
      else task("unhandled", 0, JSON.stringify(rejectionOf(thrown)));
      return AGAIN;
    }
  }

  let received = 0;
  shared[COMPUTING] = 1;
  task("start", 0, source);
  while (!ending) {
    const waitMs = task("poll");
    if (waitMs === AGAIN) continue;
    if (!channel.hasUnread()) {
      channel.write("wait", received, waitMs === Infinity ? "" : `${waitMs}`);
      channel.flush();
    }
    shared[COMPUTING] = 0;
    const { kind, id, text } = channel.read();
    if (kind === "stop") return undefined;
    shared[COMPUTING] = 1;
    received++;
    task(kind as GuestEvent, id, text);
  }
  shared[COMPUTING] = 0;
  logs.close();
  return ending;
}

function rejectionOf(thrown: unknown): Rejection {
  if (!(thrown instanceof Error)) return { message: String(thrown) };
  const [stack = ""] = String(thrown.stack).split("\n    at (<isolated-vm boundary>)");
  // An object that is no Error arrives as one, with the worker's own stack.
  if (!stack.includes(import.meta.url)) return { name: thrown.name, message: thrown.message, stack };
  const isOpaque = thrown.message.includes("isolated-vm");
  return { name: "Error", message: isOpaque ? "A promise was rejected with an object." : thrown.message };
}
