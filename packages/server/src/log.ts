import type { Log } from "@spangate/core";
import { destination, pino } from "pino";

/** JSON lines on standard error, since standard output carries results and, on stdio, the protocol. */
export function createLog(): Log {
  return pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, destination({ fd: 2, sync: true }));
}
