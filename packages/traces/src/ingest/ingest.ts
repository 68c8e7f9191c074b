import { Worker } from "node:worker_threads";
import { distPath, type Limits, type Log, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import type { PriceConfig } from "../prices/schema.ts";
import { checkWriter } from "../writer/admit.ts";
import type { WriteResult } from "../writer/span-writer.ts";
import type { FromThread, OtlpRequest, ThreadData, ToThread } from "./protocol.ts";

/** Counts since the ingest was opened, and the queue as it is now. */
export interface IngestStats {
  readonly spansAddedTotal: number;
  readonly spansRepeatedTotal: number;
  readonly spansRejectedTotal: number;
  /** Requests turned away because the queue was full. */
  readonly requestsRefusedTotal: number;
  readonly queuedRequests: number;
  readonly queuedBytes: number;
}

export interface Ingest extends AsyncDisposable {
  /** Resolves after the commit. `unavailable` means that the sender should try again, which is always safe. */
  otlp(request: OtlpRequest): Promise<WriteResult>;
  stats(): IngestStats;
  /** Refuses new requests, and resolves once those that wait are stored. */
  close(): Promise<void>;
  /** For a server that can wait no longer: refuses new requests and those that wait, which may or may not be stored. */
  abort(): void;
}

export interface IngestOptions {
  readonly prices?: PriceConfig;
  readonly limits: Limits;
  readonly log: Log;
}

/** What a waiting request holds besides its body, so that a flood of tiny ones is bounded too. */
const REQUEST_OVERHEAD_BYTES = 1024;

const retry = (message: string): ToolError => new ToolError("unavailable", message, "Send the request again shortly.");

/** Decodes, normalises and writes in a thread of its own, which starts with the first request. */
export function openIngest(store: Store, { prices, limits, log }: IngestOptions): Ingest {
  const pending = new Map<number, PromiseWithResolvers<WriteResult>>();
  const counts = {
    spansAddedTotal: 0,
    spansRepeatedTotal: 0,
    spansRejectedTotal: 0,
    requestsRefusedTotal: 0,
    queuedBytes: 0,
  };
  let thread: Worker | undefined;
  let lastId = 0;
  let closing: Promise<void> | undefined;

  function receive(message: FromThread): void {
    if ("level" in message) log[message.level](message.fields, message.message);
    else if ("result" in message) pending.get(message.id)?.resolve(message.result);
    else pending.get(message.id)?.reject(new ToolError(message.error.code, message.error.message, message.error.hint));
  }

  function start(): Worker {
    const workerData: ThreadData = { location: store.location, limits, prices };
    return new Worker(distPath("ingest.worker.js"), { workerData, execArgv: [] })
      .on("message", receive)
      .on("error", (error) => log.error({ err: error }, "the ingest thread failed"))
      .on("exit", () => {
        thread = undefined;
        for (const { reject } of pending.values()) reject(retry("The ingest thread stopped before it answered."));
      });
  }

  function checkRoom(size: number): void {
    if (closing) throw retry("The server is shutting down.");
    const queued = counts.queuedBytes + pending.size * REQUEST_OVERHEAD_BYTES;
    // A request that is larger than the whole queue could otherwise never be stored.
    if (pending.size === 0 || queued + size <= limits.ingestQueueBytes) return;
    counts.requestsRefusedTotal++;
    throw retry(`The write queue is full (limits.ingestQueueBytes is ${limits.ingestQueueBytes}).`);
  }

  // Not async: a suspended function would hold the body, beside the thread's copy, for as long as the request waits.
  function enqueue({ bytes, encoding, project, caller }: OtlpRequest): Promise<WriteResult> {
    checkWriter({ project, caller });
    store.writable();
    checkRoom(bytes.length);
    const id = ++lastId;
    // A copy, because the body may be a view of a larger buffer that its owner still uses.
    const body = new Uint8Array(bytes);
    thread ??= start();
    thread.postMessage({ id, bytes: body, encoding, project, caller } satisfies ToThread, [body.buffer]);
    thread.ref();
    const reply = Promise.withResolvers<WriteResult>();
    pending.set(id, reply);
    return account(id, bytes.length, reply.promise);
  }

  async function account(id: number, size: number, reply: Promise<WriteResult>): Promise<WriteResult> {
    counts.queuedBytes += size;
    try {
      const result = await reply;
      counts.spansAddedTotal += result.added;
      counts.spansRepeatedTotal += result.repeated;
      for (const { count } of result.rejected) counts.spansRejectedTotal += count;
      return result;
    } finally {
      pending.delete(id);
      counts.queuedBytes -= size;
      if (pending.size === 0 && !closing) thread?.unref();
    }
  }

  function close(): Promise<void> {
    closing ??= new Promise((resolve) => {
      if (!thread) return resolve();
      thread.once("exit", () => resolve()).ref();
      thread.postMessage("close" satisfies ToThread);
    });
    return closing;
  }

  function abort(): void {
    void close();
    if (pending.size === 0) return;
    for (const { reject } of pending.values()) reject(retry("The server is shutting down."));
    void thread?.terminate();
  }

  const stats = (): IngestStats => ({ ...counts, queuedRequests: pending.size });
  return { otlp: (request) => Promise.try(enqueue, request), stats, close, abort, [Symbol.asyncDispose]: close };
}
