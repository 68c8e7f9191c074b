import { once } from "node:events";
import { ToolError } from "@spangate/core";
import { openStore } from "@spangate/store";
import type { ThreadData } from "../ingest/protocol.ts";
import { createSpanWriter } from "../writer/span-writer.ts";
import { loadDemo } from "./load.ts";

const [{ location, limits, prices }] = (await once(process, "message")) as [ThreadData];
try {
  await using store = await openStore({ ...location, limits, log: { info() {}, warn() {}, error() {} } });
  await loadDemo(store, createSpanWriter(store, { prices }));
} catch (error) {
  if (!(error instanceof ToolError)) throw error;
  process.send?.(error.toJSON());
}
