import { type ErrorCode, type Log, publicError } from "@spangate/core";

export const rpcCodes = {
  ok: 0,
  invalidArgument: 3,
  permissionDenied: 7,
  resourceExhausted: 8,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** A refusal, as both transports tell it. */
export interface Failure {
  readonly httpStatus: 400 | 401 | 403 | 405 | 413 | 415 | 503;
  readonly rpcCode: number;
  readonly message: string;
}

/** Senders drop the batch on these. */
const lasting: Partial<Record<ErrorCode, Omit<Failure, "message">>> = {
  invalid_input: { httpStatus: 400, rpcCode: rpcCodes.invalidArgument },
  forbidden: { httpStatus: 403, rpcCode: rpcCodes.permissionDenied },
  limit: { httpStatus: 413, rpcCode: rpcCodes.resourceExhausted },
};

/** Any other fault is ours, such as a full queue or disk, and 500 would make the sender drop spans that a retry could save. */
export function failureOf(error: unknown, log: Log): Failure {
  const { code, message, hint } = publicError(error, log);
  const status = lasting[code] ?? { httpStatus: 503, rpcCode: rpcCodes.unavailable };
  return { ...status, message: hint ? `${message} ${hint}` : message };
}
