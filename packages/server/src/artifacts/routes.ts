import { readArtifact } from "@spangate/tools";
import { Hono } from "hono";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";

/**
 * Without `allow-same-origin` the document has an origin of its own, so it gets no cookie or storage of the app's.
 * Its inline scripts and styles run, but it can load nothing, fetch nothing and submit nothing.
 */
const contentSecurityPolicy = [
  "sandbox allow-scripts",
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  "img-src data: blob:",
  "font-src data:",
  "media-src data: blob:",
  "form-action 'none'",
  "base-uri 'none'",
  "frame-ancestors 'self'",
].join("; ");

/** Browsers save Markdown and CSV instead of showing them. */
function servedType(contentType: string): string {
  if (!contentType.startsWith("text/")) return contentType;
  return `${contentType === "text/html" ? contentType : "text/plain"}; charset=utf-8`;
}

export function artifactRoutes(app: App): Hono<ServerEnv> {
  return new Hono<ServerEnv>().get("/artifacts/:id{[0-9a-f-]+}", async (c) => {
    const { content, content_type } = await readArtifact(app.store.state, c.get("caller"), { id: c.req.param("id") });
    return c.body(new Uint8Array(content), 200, {
      "content-type": servedType(content_type),
      "content-security-policy": contentSecurityPolicy,
      "x-content-type-options": "nosniff",
      "cross-origin-resource-policy": "same-origin",
      "referrer-policy": "no-referrer",
      "cache-control": "private, no-store",
    });
  });
}
