import { setImmediate } from "node:timers/promises";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Log, publicError, ToolError } from "@spangate/core";
import { openStore } from "@spangate/store";
import { decodeOtlp } from "../readers/decode-otlp.ts";
import { type Admitted, admit } from "../writer/admit.ts";
import { createSpanWriter } from "../writer/span-writer.ts";
import type { FromThread, Job, ThreadData, ToThread } from "./protocol.ts";

/** Bounds the memory of one commit, and the time for which it keeps other writers out. */
const GROUP_BYTES = 8 * 1024 * 1024;
const LEAST_QUIET_MS = 1000;
/** Settling waits this many times as long as it last took, so that a trace that keeps growing cannot fill the thread. */
const QUIET_FACTOR = 20;

const port = parentPort as MessagePort;
const send = (message: FromThread): void => port.postMessage(message);
const relay = (level: keyof Log) => (fields: object, message: string) => send({ level, fields, message });
const log: Log = { info: relay("info"), warn: relay("warn"), error: relay("error") };
const fail = (id: number, error: unknown): void => send({ id, error: publicError(error, log).toJSON() });

const { location, limits, prices } = workerData as ThreadData;
const store = await openStore({ ...location, limits, log });
const writer = createSpanWriter(store, { prices });

const waiting: Job[] = [];
let quietMs = LEAST_QUIET_MS;
let quiet: NodeJS.Timeout | undefined;
let turn = Promise.resolve();

type Ready = Admitted & { readonly id: number };

function takeGroup(): Ready[] {
  const group: Ready[] = [];
  for (let bytes = 0; bytes < GROUP_BYTES && waiting.length > 0; ) {
    const job = waiting.shift() as Job;
    bytes += job.bytes.length;
    try {
      const decoded = decodeOtlp(job.bytes, job.encoding);
      const admitted = admit(decoded.spans, job);
      group.push({ ...admitted, id: job.id, rejected: [...decoded.rejected, ...admitted.rejected] });
    } catch (error) {
      fail(job.id, error);
    }
  }
  return group;
}

async function commit(group: readonly Ready[]): Promise<void> {
  try {
    const results = await writer.writeGroup(group);
    for (const [at, result] of results.entries()) send({ id: (group[at] as Ready).id, result });
  } catch (error) {
    // The fault may lie in one request, which must not take the others with it.
    const mayBeOnes = !(error instanceof ToolError) || error.code === "conflict";
    if (group.length > 1 && mayBeOnes) for (const request of group) await commit([request]);
    else for (const { id } of group) fail(id, error);
  }
}

async function settle(): Promise<void> {
  const started = performance.now();
  await writer.settle().catch((error) => log.warn({ err: error }, "could not settle the totals of deep traces"));
  quietMs = Math.max(LEAST_QUIET_MS, (performance.now() - started) * QUIET_FACTOR);
}

async function drain(): Promise<void> {
  clearTimeout(quiet);
  while (waiting.length > 0) {
    // Lets in the requests that came during the last commit, so that they share the next.
    await setImmediate();
    await commit(takeGroup());
  }
  quiet = setTimeout(() => {
    turn = turn.then(settle);
  }, quietMs);
}

async function close(): Promise<void> {
  clearTimeout(quiet);
  await settle();
  await store.close();
  port.close();
}

port.on("message", (message: ToThread) => {
  if (message !== "close") waiting.push(message);
  turn = turn.then(message === "close" ? close : drain);
});
