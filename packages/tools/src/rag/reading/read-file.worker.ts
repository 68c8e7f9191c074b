import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { messageOf, ToolError } from "@spangate/core";
import { type Document, readDocument } from "./document.ts";
import type { ReadReply, ReadRequest } from "./read-apart.ts";

const CHUNKS_IN_A_MESSAGE = 500;
const WATCH_MS = 20;

/** The parser gets a thread, so that this one stays free to watch memory, which a heap limit would not bound. */
function supervise({ document, memoryMb }: ReadRequest): void {
  const reply = (message: ReadReply): void => void process.send?.(message);
  const parser = new Worker(new URL(import.meta.url), { workerData: document });
  parser.on("message", reply);
  parser.on("error", (error) =>
    reply({
      error: { code: "invalid_input", message: `It cannot be read as ${document.format}: ${messageOf(error)}.` },
    }),
  );
  setInterval(() => {
    if (process.memoryUsage.rss() <= memoryMb * 2 ** 20) return;
    const message = `Reading it took more than ${memoryMb} MB of memory (limits.fileReadMemoryMb).`;
    reply({ error: { code: "limit", message, hint: "Split it." } });
    void parser.terminate();
  }, WATCH_MS);
}

async function parse(document: Document): Promise<void> {
  const reply = (message: ReadReply): void => parentPort?.postMessage(message);
  try {
    const chunks = await readDocument(document);
    for (let start = 0; start < chunks.length; start += CHUNKS_IN_A_MESSAGE) {
      const end = start + CHUNKS_IN_A_MESSAGE;
      reply({ chunks: chunks.slice(start, end), last: end >= chunks.length });
    }
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    reply({ error: error.toJSON() });
  }
}

if (isMainThread) {
  process.once("message", supervise);
  process.once("disconnect", () => process.kill(process.pid, "SIGKILL"));
} else await parse(workerData);
