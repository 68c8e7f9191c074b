export type ErrorCode =
  | "invalid_input"
  | "not_found"
  | "conflict"
  | "forbidden"
  /** A person refused the call, or nobody approved it in time. */
  | "denied"
  | "limit"
  | "timeout"
  | "cancelled"
  /** The same request may work later. */
  | "unavailable"
  | "upstream"
  /** The program did not parse. */
  | "syntax"
  /** The program threw. */
  | "runtime"
  | "internal";

export interface ErrorBody {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
}

/** An error meant for the caller: the message says what happened and the hint says what to do. */
export class ToolError extends Error {
  readonly code: ErrorCode;
  readonly hint?: string;

  constructor(code: ErrorCode, message: string, hint?: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.hint = hint;
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** Anything but a `ToolError` is a bug. Its text may hold secrets, so the caller gets only an id to find it by. */
export function publicError(error: unknown, log: Log): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof Error && error.name === "AbortError")
    return new ToolError("cancelled", "The call was cancelled.");
  const requestId = crypto.randomUUID();
  log.error({ err: error, requestId }, "internal error");
  return new ToolError(
    "internal",
    `Spangate failed on request ${requestId}.`,
    "The server's log has the cause under that id.",
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
