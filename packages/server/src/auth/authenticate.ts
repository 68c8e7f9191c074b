import { type Caller, localCaller, ToolError } from "@spangate/core";
import type { MiddlewareHandler } from "hono";
import type { App } from "../app.ts";
import type { ServerContext, ServerEnv } from "../http/env.ts";
import type { Site } from "../http/site.ts";
import { rpcCodes } from "../otlp/failure.ts";
import { otlpFailure } from "../otlp/routes.ts";
import { callerOfKey, isKey } from "./keys.ts";
import { type OAuthServers, resourceMetadataPath, SCOPE } from "./oauth/servers.ts";
import { sessionUser } from "./sessions.ts";
import { signInPage } from "./views.tsx";

function bearerOf(authorization: string | undefined): string | undefined {
  return /^bearer +(\S+)$/i.exec(authorization?.trim() ?? "")?.[1];
}

function unauthenticated(token: string | undefined): ToolError {
  return new ToolError(
    "forbidden",
    token ? "The key or token is unknown, expired or revoked." : "This server needs a key or a sign-in.",
    "Send `Authorization: Bearer KEY`, with a key from `spangate keys create`.",
  );
}

/** A key is honoured with auth off too: whoever gave an agent a viewer's key did not mean it to be an admin. */
async function keyOrLocalCaller(app: App, site: Site, token: string | undefined): Promise<Caller | undefined> {
  if (token && isKey(token)) return callerOfKey(app.store, token);
  return site.authOn ? undefined : localCaller;
}

export async function authenticateGrpc(app: App, site: Site, authorization: string | undefined): Promise<Caller> {
  const token = bearerOf(authorization);
  const caller = await keyOrLocalCaller(app, site, token);
  if (!caller) throw unauthenticated(token);
  return caller;
}

export function isOtlp(c: ServerContext): boolean {
  return c.req.path.startsWith("/v1/");
}

function challenge(c: ServerContext, token: string | undefined): Response | Promise<Response> {
  const fields = [
    token && 'error="invalid_token"',
    c.get("authOn") && `resource_metadata="${c.get("origin")}${resourceMetadataPath}", scope="${SCOPE}"`,
  ];
  c.header("www-authenticate", `Bearer ${fields.filter(Boolean).join(", ")}`);
  const error = unauthenticated(token);
  if (isOtlp(c)) {
    const message = `${error.message} ${error.hint}`;
    return otlpFailure(c, { httpStatus: 401, rpcCode: rpcCodes.unauthenticated, message });
  }
  if (token || /^\/(mcp|api|metrics)\b/.test(c.req.path)) return c.json({ ok: false, error, logs: [] }, 401);
  const { pathname, search } = new URL(c.req.url);
  return signInPage(c, 401, { next: c.req.method === "GET" ? pathname + search : "/" });
}

/** Sets the caller of every route that follows it, or answers 401. */
export function authenticate(app: App, site: Site, oauth: OAuthServers): MiddlewareHandler<ServerEnv> {
  async function callerOf(c: ServerContext, token: string | undefined): Promise<Caller | undefined> {
    if (!site.authOn || (token && isKey(token))) return keyOrLocalCaller(app, site, token);
    if (token) return (await oauth(c.get("origin"))).callerOfToken(token);
    c.set("person", await sessionUser(c, app.store));
    return c.get("person");
  }

  return async (c, next) => {
    const token = bearerOf(c.req.header("authorization"));
    const caller = await callerOf(c, token);
    if (!caller) return challenge(c, token);
    if (caller.role === "ingest" && !isOtlp(c))
      throw new ToolError("forbidden", "An ingest key can only send traces.", "Use a key with another role.");
    c.set("caller", caller);
    return next();
  };
}
