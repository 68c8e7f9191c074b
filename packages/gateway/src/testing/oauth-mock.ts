import { hash, randomUUID } from "node:crypto";
import { json, text } from "node:stream/consumers";
import { type HttpMock, startHttpMock } from "./http-mock.ts";

export interface OAuthMock extends HttpMock {
  /** Every token ever given out. */
  readonly issued: string[];
  /** The type of each grant asked for. */
  readonly grants: string[];
  /** Answers the next request to this path with an error. */
  failOnce(path: string, status: number, headers?: Record<string, string>): void;
  expireAccessTokens(): void;
  revokeAll(): void;
}

/** A protected server that is its own authorization server. It consents at once, and rotates refresh tokens. */
export async function startOAuthMock(expiresIn = 3600): Promise<OAuthMock> {
  const issued: string[] = [];
  const grants: string[] = [];
  const accessTokens = new Set<string>();
  const refreshTokens = new Set<string>();
  const failures = new Map<string, { status: number; headers?: Record<string, string> }>();
  const challenges = new Map<string, string | null>();

  function grant(form: URLSearchParams, resource: string): object | undefined {
    grants.push(form.get("grant_type") ?? "");
    const proof = hash("sha256", form.get("code_verifier") ?? "", "base64url");
    const valid =
      refreshTokens.delete(form.get("refresh_token") ?? "") || challenges.get(form.get("code") ?? "") === proof;
    if (!valid || form.get("resource") !== resource) return undefined;
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    issued.push(access_token, refresh_token);
    accessTokens.add(access_token);
    refreshTokens.add(refresh_token);
    return { access_token, refresh_token, token_type: "Bearer", expires_in: expiresIn };
  }

  const mock = await startHttpMock({
    async gate(request, response) {
      const { origin, pathname, searchParams } = new URL(request.url ?? "", `http://${request.headers.host}`);
      const resource = `${origin}/mcp`;
      const reply = (body: object, status = 200, headers = {}): true => {
        response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
        return true;
      };
      const failure = request.method === "POST" && failures.get(pathname);
      if (failure && failures.delete(pathname)) return reply({ error: "not_now" }, failure.status, failure.headers);
      switch (pathname) {
        case "/metadata":
          return reply({ resource, authorization_servers: [origin] });
        case "/.well-known/oauth-authorization-server":
          return reply({
            issuer: origin,
            authorization_endpoint: `${origin}/authorize`,
            token_endpoint: `${origin}/token`,
            registration_endpoint: `${origin}/register`,
            revocation_endpoint: `${origin}/revoke`,
            response_types_supported: ["code"],
            code_challenge_methods_supported: ["S256"],
          });
        case "/register":
          return reply({ ...((await json(request)) as object), client_id: randomUUID() }, 201);
        case "/authorize": {
          const code = randomUUID();
          challenges.set(code, searchParams.get("code_challenge"));
          const location = `${searchParams.get("redirect_uri")}?code=${code}&state=${searchParams.get("state")}`;
          return reply({}, 302, { location });
        }
        case "/token": {
          const tokens = grant(new URLSearchParams(await text(request)), resource);
          return tokens ? reply(tokens) : reply({ error: "invalid_grant" }, 400);
        }
        case "/revoke":
          return reply(
            {},
            refreshTokens.delete(new URLSearchParams(await text(request)).get("token") ?? "") ? 200 : 400,
          );
        default:
          if (accessTokens.has(request.headers.authorization?.slice("Bearer ".length) ?? "")) return false;
          return reply({}, 401, { "www-authenticate": `Bearer resource_metadata="${origin}/metadata"` });
      }
    },
  });
  return {
    ...mock,
    issued,
    grants,
    failOnce: (path, status, headers) => void failures.set(path, { status, headers }),
    expireAccessTokens: () => accessTokens.clear(),
    revokeAll() {
      accessTokens.clear();
      refreshTokens.clear();
    },
  };
}
