import { ToolError } from "@spangate/core";
import type { MiddlewareHandler } from "hono";
import type { ServerEnv } from "./env.ts";

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Keeps web pages out: one on another origin, or one whose own name was pointed at this machine. */
export const localOnly: MiddlewareHandler<ServerEnv> = (c, next) => {
  const host = c.req.header("host") ?? "";
  const origin = c.req.header("origin");
  if (!isLoopback(host.replace(/:\d+$/, ""))) {
    throw new ToolError(
      "forbidden",
      "The Host header does not name this machine.",
      "Connect to localhost or 127.0.0.1.",
    );
  }
  if (origin !== undefined && URL.parse(origin)?.host !== host) {
    throw new ToolError("forbidden", "Requests from pages of another origin are refused.");
  }
  return next();
};
