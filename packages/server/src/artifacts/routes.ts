import { Hono } from "hono";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";

export function artifactRoutes(_app: App): Hono<ServerEnv> {
  return new Hono<ServerEnv>();
}
