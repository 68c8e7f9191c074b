import {
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
} from "@modelcontextprotocol/client";
import { type Call, messageOf, shorten, type Tool, ToolError } from "@spangate/core";
import type { ServerConfig } from "./config.ts";
import type { Link } from "./link.ts";
import type { Secrets } from "./secrets.ts";
import { STREAM_ENDED } from "./transports/http.ts";

export interface Failure {
  /**
   * The server did not act on a request that is `unsent` or `unauthorized`, and replied with an error to one that is
   * `answered`. After any other kind, it may have acted.
   */
  readonly kind: "unsent" | "unauthorized" | "answered" | "lost" | "timeout" | "oversized" | "garbled";
  /** A clause with no credential in it. */
  readonly message: string;
  readonly hint?: string;
  readonly breaksLink?: boolean;
}

interface Scene {
  readonly name: string;
  readonly config: ServerConfig;
  readonly link: Link | undefined;
  readonly secrets: Secrets;
}

const MOST_MESSAGE_CHARS = 2000;

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof SseError) return error.code;
  // The SSE transport tells the status of a failed POST only in its message.
  return Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(messageOf(error))?.[1]) || undefined;
}

/** `fetch` says only "fetch failed", and keeps the reason in its cause. */
function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

function classifyStatus(status: number, error: unknown, { name, config, link }: Scene): Failure {
  if (status === 401) {
    const login = config.transport !== "stdio" && config.oauth;
    const hint = login ? `A person must run: spangate login ${name}` : "Check its credentials in the config.";
    return { kind: "unauthorized", message: `it answered HTTP 401. ${hint}`, breaksLink: true, hint };
  }
  const message = `it answered HTTP ${status}: ${messageOf(error)}`;
  // The protocol says 404 for a session that the server has forgotten, and many servers say 400.
  if (status === 404 || (status === 400 && link?.hasSession())) return { kind: "unsent", message, breaksLink: true };
  return { kind: status < 500 && status !== 408 ? "answered" : "lost", message };
}

function classify(error: unknown, scene: Scene): Failure {
  if (error instanceof ProtocolError) {
    return { kind: error.code === STREAM_ENDED ? "lost" : "answered", message: error.message };
  }
  if (error instanceof InsufficientScopeError) {
    return {
      kind: "unauthorized",
      message: `its credentials lack the scope ${error.requiredScope ?? "that this needs"}`,
      hint: `Add it to "oauth": {"scope": …} in the config, then run: spangate login ${scene.name}`,
    };
  }
  const status = httpStatusOf(error);
  if (status && status >= 300) return classifyStatus(status, error, scene);
  const cause = rootCause(scene.link?.endedBy() ?? error);
  const message = messageOf(cause);
  if (cause instanceof ToolError) {
    return { kind: cause.code === "limit" ? "oversized" : "lost", message, hint: cause.hint, breaksLink: true };
  }
  if (cause instanceof SdkError && cause.code === SdkErrorCode.RequestTimeout) {
    return { kind: "timeout", message: "it did not answer in time (tool_timeout_sec)" };
  }
  if (cause instanceof SyntaxError || (cause instanceof SdkError && cause.code !== SdkErrorCode.ConnectionClosed)) {
    return { kind: "garbled", message };
  }
  const { syscall } = cause as NodeJS.ErrnoException;
  return { kind: syscall === "connect" || syscall === "getaddrinfo" ? "unsent" : "lost", message, breaksLink: true };
}

export function diagnose(error: unknown, scene: Scene): Failure {
  const failure = classify(error, scene);
  return { ...failure, message: shorten(scene.secrets.redact(failure.message), MOST_MESSAGE_CHARS).replace(/\.$/, "") };
}

const UNKNOWN_OUTCOME = "It may have taken effect, so it was not repeated. Check before calling it again.";

/** `upstream` and `forbidden` mean that the call had no effect; `unavailable` and `timeout` that it may have had. */
export function callFailure(tool: Pick<Tool<Call>, "name" | "effect">, { kind, message, hint }: Failure): ToolError {
  const text = `${tool.name} failed: ${message}.`;
  if (kind === "answered") return new ToolError("upstream", text);
  if (kind === "unauthorized") return new ToolError("forbidden", text, hint);
  if (kind === "unsent") return new ToolError("unavailable", text, "The server did not take the call.");
  if (tool.effect !== "read") return new ToolError(kind === "timeout" ? kind : "unavailable", text, UNKNOWN_OUTCOME);
  const codes = { lost: "unavailable", timeout: "timeout", oversized: "limit", garbled: "upstream" } as const;
  return new ToolError(codes[kind], text, hint);
}
