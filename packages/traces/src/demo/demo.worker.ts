import { parentPort, workerData } from "node:worker_threads";
import { ToolError } from "@spangate/core";
import { openStore } from "@spangate/store";
import type { ThreadData } from "../ingest/protocol.ts";
import { createSpanWriter } from "../writer/span-writer.ts";
import { loadDemo } from "./load.ts";

const { location, limits, prices } = workerData as ThreadData;
try {
  await using store = await openStore({ ...location, limits, log: { info() {}, warn() {}, error() {} } });
  await loadDemo(store, createSpanWriter(store, { prices }));
} catch (error) {
  if (!(error instanceof ToolError)) throw error;
  parentPort?.postMessage(error.toJSON());
}
