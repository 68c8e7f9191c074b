import type { App } from "../../app.ts";
import type { OAuthServer } from "./server.ts";

/** The one scope. What a token may do comes from its user's role and projects. */
export const SCOPE = "mcp";

export const resourceMetadataPath = "/.well-known/oauth-protected-resource/mcp";

export const paths = {
  authorization: "/oauth/authorize",
  token: "/oauth/token",
  registration: "/oauth/register",
  revocation: "/oauth/revoke",
  jwks: "/oauth/jwks",
  consent: "/oauth/consent",
} as const;

export const resourceOf = (origin: string): string => `${origin}/mcp`;

export type OAuthServers = (origin: string) => Promise<OAuthServer>;

const MOST_ORIGINS = 16;

/**
 * Loads the OAuth library on first use. A client insists that the issuer is the address it asked, so without
 * `--public-url` there is one server for `localhost`, one for `127.0.0.1` and so on, all on the same tables.
 */
export function oauthServers(app: App): OAuthServers {
  const servers = new Map<string, Promise<OAuthServer>>();
  return (origin) => {
    const known = servers.get(origin);
    if (known) return known;
    if (servers.size >= MOST_ORIGINS) servers.clear();
    const server = import("./server.ts").then(({ openOAuthServer }) => openOAuthServer(app, origin));
    servers.set(origin, server);
    server.catch(() => servers.delete(origin));
    return server;
  };
}
