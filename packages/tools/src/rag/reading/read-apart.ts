import { fork } from "node:child_process";
import { distPath, type ErrorBody, type Limits, ToolError } from "@spangate/core";
import type { Chunk } from "./chunks.ts";
import { type Document, readDocument } from "./document.ts";

export interface ReadRequest {
  readonly document: Document;
  readonly memoryMb: number;
}

export type ReadReply = { readonly chunks: readonly Chunk[]; readonly last: boolean } | { readonly error: ErrorBody };

/** Plain text is split in linear time, and at this size sooner than a process starts. */
const MOST_BYTES_IN_PLACE = 64 * 1024;

/** Reads a file in a process of its own, which is killed when it passes its time or its memory. */
export async function readApart(document: Document, limits: Limits, signal: AbortSignal): Promise<Chunk[]> {
  signal.throwIfAborted();
  const isPlain = document.format === "text" || document.format === "markdown";
  if (isPlain && document.bytes.length <= MOST_BYTES_IN_PLACE) return readDocument(document);

  const child = fork(distPath("read-file.worker.js"), {
    env: {},
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // Ctrl-C would otherwise fail a file that the next start could have read.
    detached: process.platform !== "win32",
  });
  const { promise, resolve, reject } = Promise.withResolvers<Chunk[]>();
  const chunks: Chunk[] = [];
  child.on("message", (reply: ReadReply) => {
    if ("error" in reply) return reject(new ToolError(reply.error.code, reply.error.message, reply.error.hint));
    chunks.push(...reply.chunks);
    if (reply.last) resolve(chunks);
  });
  child.on("error", reject);
  child.on("close", (status, killer) =>
    reject(new ToolError("internal", `The process that read it ended early (${killer ?? status}).`)),
  );
  const late = `Reading it took more than ${limits.fileReadTimeoutMs} ms (limits.fileReadTimeoutMs).`;
  const timer = setTimeout(() => reject(new ToolError("limit", late, "Split it.")), limits.fileReadTimeoutMs);
  const abort = (): void => reject(signal.reason);
  signal.addEventListener("abort", abort);
  child.send({ document, memoryMb: limits.fileReadMemoryMb } satisfies ReadRequest);
  return promise.finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    child.kill("SIGKILL");
  });
}
