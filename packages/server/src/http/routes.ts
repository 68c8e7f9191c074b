import { publicError, ToolError } from "@spangate/core";
import { Hono } from "hono";
import type { App } from "../app.ts";
import { artifactRoutes } from "../artifacts/routes.ts";
import { authenticate, isOtlp } from "../auth/authenticate.ts";
import { oauthRoutes } from "../auth/oauth/routes.ts";
import { oauthServers } from "../auth/oauth/servers.ts";
import { signInRoutes } from "../auth/sign-in.ts";
import { statusOf } from "../http-status.ts";
import { mcpRoutes } from "../mcp/http.ts";
import type { Surface } from "../mcp/surfaces.ts";
import { failureOf } from "../otlp/failure.ts";
import { otlpFailure, otlpRoutes } from "../otlp/routes.ts";
import { assetRoutes } from "../pages/assets.ts";
import { pageRoutes } from "../pages/routes.tsx";
import { jsonReply } from "../runs/json-reply.ts";
import { runOrResume } from "../runs/run-input.ts";
import type { RunState } from "../runs/runs.ts";
import type { ServerEnv } from "./env.ts";
import { metricsText } from "./metrics.ts";
import { createJsonReader } from "./read-json.ts";
import { checkHost, checkOrigin, type Site } from "./site.ts";

export function createRoutes(app: App, surface: Surface, site: Site): Hono<ServerEnv> {
  const routes = new Hono<ServerEnv>();
  routes.onError((thrown, c) => {
    const error = publicError(thrown, app.log);
    if (isOtlp(c) && error.code !== "not_found") return otlpFailure(c, failureOf(error, app.log));
    if (error.code === "unavailable") c.header("retry-after", "1");
    return c.json({ ok: false, error, logs: [] }, statusOf(error));
  });
  routes.notFound((c) => {
    throw new ToolError(
      "not_found",
      `Nothing is served at ${c.req.method} ${c.req.path}.`,
      "MCP is at /mcp and OTLP at /v1/traces.",
    );
  });

  const oauth = oauthServers(app);
  routes.use(checkHost(site));
  if (site.authOn) routes.route("/", oauthRoutes(app.store, site, oauth));
  routes.use(checkOrigin);
  if (site.authOn) routes.route("/", signInRoutes(app.store, site));
  routes.get("/healthz", (c) => c.text("ok\n"));
  routes.get("/readyz", async (c) => {
    await app.store.ping();
    return c.text("ok\n");
  });
  routes.route("/", assetRoutes());

  routes.use(authenticate(app, site, oauth));
  const readJson = createJsonReader(app.limits);
  routes.route("/", mcpRoutes(app, surface, readJson));
  routes.route("/", otlpRoutes(app));
  routes.get("/metrics", (c) => {
    if (c.get("caller").projects !== null)
      throw new ToolError(
        "forbidden",
        "The metrics count every project's traffic, and this caller is limited to some.",
      );
    return c.text(metricsText(app), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
  });

  const reply = (run: RunState): Response => {
    const body = jsonReply(run);
    if (run.state === "ended") app.audit.recordShown(run.id, Buffer.byteLength(body));
    return new Response(body, { headers: { "content-type": "application/json" } });
  };
  routes.post("/api/run", async (c) => {
    const body = await readJson(c, "program");
    if (body === undefined) throw new ToolError("invalid_input", "The body is not JSON.", 'Send {"code": "return 1"}.');
    return reply(await runOrResume(app, body, "http", c.get("caller"), c.req.raw.signal));
  });
  routes.post("/api/tools/:name", async (c) => {
    const input = await readJson(c, "file");
    if (input === undefined)
      throw new ToolError("invalid_input", "The body is not JSON.", "Send the tool's arguments as an object, or {}.");
    const name = c.req.param("name");
    return reply(
      await app.runCall({
        name,
        input,
        via: "http",
        caller: c.get("caller"),
        signal: c.req.raw.signal,
        mayPause: true,
      }),
    );
  });
  routes.route("/", artifactRoutes(app));
  routes.route("/", pageRoutes(app, surface));
  return routes;
}
