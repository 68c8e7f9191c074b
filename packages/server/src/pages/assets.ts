import { readFile } from "node:fs/promises";
import { distPath } from "@spangate/core";
import { Hono } from "hono";
import { etag } from "hono/etag";

const types = { "pages.css": "text/css", "pages.js": "text/javascript", "icon.svg": "image/svg+xml" };

/** They need no credentials, since the sign-in page uses them too. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type] of Object.entries(types)) {
    routes.get(`/assets/${name}`, etag(), async (c) =>
      c.body(await readFile(distPath(`assets/${name}`), "utf8"), 200, {
        "content-type": `${type}; charset=utf-8`,
        "cache-control": "no-cache",
        "x-content-type-options": "nosniff",
      }),
    );
  }
  return routes;
}
