import type { ErrorBody } from "@spangate/core";

export const MB = 1024 * 1024;
export const MOST_LOG_LINES = 1000;
export const MOST_LOG_CHARACTERS = 256 * 1024;

export function heapError(heapMb: number): ErrorBody {
  return {
    code: "limit",
    message: `The program used more than ${heapMb} MB of memory (limits.programHeapMb).`,
    hint: "Hold less at once: filter and aggregate in SQL, or work a page at a time.",
  };
}

export function resultError(resultBytes: number): ErrorBody {
  return {
    code: "limit",
    message: `The program's value is larger than ${resultBytes} bytes as JSON (limits.resultBytes).`,
    hint: "Return a summary, or fewer rows and fields.",
  };
}
