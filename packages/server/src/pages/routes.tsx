import { Hono } from "hono";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";
import type { Surface } from "../mcp/surfaces.ts";

export function pageRoutes(_app: App, _surface: Surface): Hono<ServerEnv> {
  return new Hono<ServerEnv>();
}
