import { addAbortListener } from "node:events";
import { ToolError } from "@spangate/core";

/** Stops waiting when the signal fires. The work itself goes on, since other callers share it. */
export async function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const aborted = Promise.withResolvers<never>();
  using _ = addAbortListener(signal, () => aborted.reject(new ToolError("cancelled", "The call was cancelled.")));
  return await Promise.race([work, aborted.promise]);
}

/** Waits for the work, but no longer than `ms`. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const late = Promise.withResolvers<void>();
  using _ = setTimeout(late.resolve, Math.max(ms, 0));
  await Promise.race([work, late.promise]);
}
