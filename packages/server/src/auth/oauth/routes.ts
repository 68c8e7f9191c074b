import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Store } from "@spangate/store";
import { type Handler, Hono, type MiddlewareHandler } from "hono";
import { clientAddress } from "../../http/client-address.ts";
import type { ServerEnv } from "../../http/env.ts";
import { readForm } from "../../http/form.ts";
import { checkOrigin, type Site } from "../../http/site.ts";
import { sendPage } from "../../pages/layout.tsx";
import { spendAttempt, WINDOW_SECONDS } from "../attempts.ts";
import { sessionUser } from "../sessions.ts";
import { consentPage, problemView, signInPage } from "../views.tsx";
import { type OAuthServers, paths, resourceMetadataPath, resourceOf, SCOPE } from "./servers.ts";

/** For endpoints that read no cookie. A client that lives in a browser, as the MCP Inspector does, calls them from its page. */
const anyOrigin: MiddlewareHandler<ServerEnv> = async (c, next) => {
  c.env.outgoing.setHeader("access-control-allow-origin", "*");
  if (c.req.method !== "OPTIONS") return next();
  return c.body(null, 204, { "access-control-allow-headers": "authorization, content-type, mcp-protocol-version" });
};

export function oauthRoutes(store: Store, site: Site, oauth: OAuthServers): Hono<ServerEnv> {
  const library: Handler<ServerEnv> = async (c) => {
    // Hono builds a reply of its own for HEAD, which would be sent on top of the library's.
    if (c.req.method === "HEAD") return c.body(null, 405, { allow: "GET" });
    await (await oauth(c.get("origin"))).handle(c.env);
    return RESPONSE_ALREADY_SENT;
  };

  /** For the endpoints at which a stranger makes the server store something. */
  const limited =
    (what: string, most: number): MiddlewareHandler<ServerEnv> =>
    async (c, next) => {
      if (await spendAttempt(store, [{ of: [what, clientAddress(c, site)], most }])) return next();
      const error_description = `More than ${most} ${what} came from this address in ${WINDOW_SECONDS / 60} minutes.`;
      return c.json({ error: "temporarily_unavailable", error_description }, 429, {
        "retry-after": `${WINDOW_SECONDS}`,
      });
    };

  const resourceMetadata: Handler<ServerEnv> = (c) =>
    c.json({
      resource: resourceOf(c.get("origin")),
      resource_name: "Spangate",
      authorization_servers: [c.get("origin")],
      scopes_supported: [SCOPE],
      bearer_methods_supported: ["header"],
    });

  const consent: Handler<ServerEnv> = async (c) => {
    const pending = await (await oauth(c.get("origin"))).pendingConsent(c.env);
    if (!pending)
      return sendPage(c, problemView("This request has expired, or was begun in another browser."), { status: 400 });
    const user = await sessionUser(c, store);
    if (!user) return signInPage(c, 200, { next: c.req.path });
    if (c.req.method !== "POST") return consentPage(c, user, pending);
    const { decision } = await readForm(c);
    return c.redirect(await (decision === "allow" ? pending.allow(user) : pending.deny()), 303);
  };

  const routes = new Hono<ServerEnv>();
  for (const path of ["/.well-known/*", paths.registration, paths.token, paths.revocation, paths.jwks])
    routes.use(path, anyOrigin);
  return routes
    .get(resourceMetadataPath, resourceMetadata)
    .get("/.well-known/oauth-protected-resource", resourceMetadata)
    .get("/.well-known/*", library)
    .get(paths.jwks, library)
    .post(paths.registration, limited("registrations", 100), library)
    .post(paths.token, library)
    .post(paths.revocation, library)
    .get(paths.authorization, checkOrigin, limited("authorization requests", 300), library)
    .get(`${paths.authorization}/:uid`, checkOrigin, library)
    .on(["GET", "POST"], `${paths.consent}/:uid`, checkOrigin, consent);
}
