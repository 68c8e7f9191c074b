import { type Handler, Hono } from "hono";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";
import type { Surface } from "../mcp/surfaces.ts";
import type { Section } from "./layout.tsx";
import type { Page } from "./visit.ts";

/** A page's code is loaded at its first visit, so a server that only agents use never pays for it. */
export function pageRoutes(app: App, surface: Surface): Hono<ServerEnv> {
  const show =
    (section: Section, load: () => Promise<Page>): Handler<ServerEnv> =>
    async (c) =>
      (await import("./show.tsx")).showPage(await load(), section, { app, surface, c });

  const routes = new Hono<ServerEnv>();
  routes.get(
    "/",
    show("Connect", async () => (await import("./connect.tsx")).connectPage),
  );
  routes.get(
    "/projects",
    show("Projects", async () => (await import("./projects/list.tsx")).projectsPage),
  );
  // Names are in the query, since one such as ".." cannot be a segment of a path.
  routes.get(
    "/project",
    show("Projects", async () => (await import("./projects/project.tsx")).projectPage),
  );
  routes.get(
    "/trace",
    show("Projects", async () => (await import("./trace/trace.tsx")).tracePage),
  );
  routes.get(
    "/runs",
    show("Runs", async () => (await import("./runs.tsx")).runsPage),
  );
  routes.get(
    "/runs/:id",
    show("Runs", async () => (await import("./runs.tsx")).runPage),
  );
  routes.get(
    "/approvals",
    show("Approvals", async () => (await import("./approvals.tsx")).approvalsPage),
  );
  routes.post(
    "/approvals/:id",
    show("Approvals", async () => (await import("./approvals.tsx")).decisionPage),
  );
  routes.on(
    ["GET", "POST"],
    "/playground",
    show("Playground", async () => (await import("./playground/playground.tsx")).playgroundPage),
  );
  routes.get(
    "/artifacts",
    show("Artifacts", async () => (await import("./artifacts.tsx")).artifactsPage),
  );
  return routes;
}
