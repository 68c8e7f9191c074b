import { type Limits, ToolError } from "@spangate/core";
import type { ResultRequest } from "./result-writer.ts";

/** What the database itself lets a statement touch, whatever the guard let through. */
export interface Reach {
  /** The columns of each physical table. */
  readonly tables: Readonly<Record<string, readonly string[]>>;
  readonly functions: readonly string[];
  readonly tableFunctions: readonly string[];
}

export interface Statement extends ResultRequest {
  readonly text: string;
  readonly params: readonly (string | number | boolean | null)[];
  /** Checks the statement against the database without running it. */
  readonly validateOnly: boolean;
}

export interface Running {
  /** The result as JSON text. */
  readonly result: Promise<string>;
  /** Ends the work in the database and rejects `result` with the reason. */
  stop(reason: ToolError): void;
}

/** Runs agent SQL in one database, behind that database's own wall. */
export interface Engine {
  start(statement: Statement): Running;
  /** Gets ready for a first statement. */
  warm(): void;
  /** Worker processes or connections, whether busy or idle. */
  size(): number;
  close(): Promise<void>;
}

export type Failure = "rows" | "bytes" | "memory" | "forbidden" | "busy" | "statement";

export function failureError(failure: Failure, detail: string, limits: Limits): ToolError {
  switch (failure) {
    case "rows":
      return new ToolError(
        "limit",
        `The result has more than ${limits.statementRows} rows (limits.statementRows).`,
        "Aggregate in SQL, add a LIMIT, or pass row_limit to take the first rows.",
      );
    case "bytes":
      return new ToolError(
        "limit",
        `The result is larger than ${limits.statementResultBytes} bytes (limits.statementResultBytes).`,
        "Select fewer rows or columns, or cut long text with substr().",
      );
    case "memory":
      return new ToolError(
        "limit",
        `The statement needed more than ${limits.statementMemoryMb} MB of memory (limits.statementMemoryMb).`,
        "Filter before sorting or grouping, and keep long text out of both.",
      );
    case "forbidden":
      return new ToolError("forbidden", `The database refused the statement: ${detail}.`);
    case "busy":
      return new ToolError("unavailable", `The database is busy: ${detail}.`, "Try again in a few seconds.");
    case "statement":
      return new ToolError("invalid_input", `The statement failed: ${detail}.`);
  }
}

export function timeoutError(timeoutMs: number): ToolError {
  return new ToolError(
    "timeout",
    `The statement ran for more than ${timeoutMs} ms (limits.statementTimeoutMs).`,
    "Filter by project and time, give each join its condition, and give a recursive CTE an end.",
  );
}
