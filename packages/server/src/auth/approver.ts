import { localCaller, ToolError } from "@spangate/core";
import type { ServerContext } from "../http/env.ts";

/** An agent holds its key or token, so neither proves that a person saw the call. A browser session does. */
export function requireApprover(c: ServerContext): void {
  const caller = c.get("caller");
  if (caller.id === localCaller.id) return;
  if (!c.get("person"))
    throw new ToolError("forbidden", "A key or token cannot decide approvals here.", "Sign in with a browser.");
  if (caller.role === "viewer") throw new ToolError("forbidden", "Only a member or an admin decides approvals.");
}
