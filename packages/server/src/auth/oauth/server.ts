import type { HttpBindings } from "@hono/node-server";
import type { Caller } from "@spangate/core";
import Provider, { errors, type Interaction, type KoaContextWithOIDC } from "oidc-provider";
import type { App } from "../../app.ts";
import { isLoopback } from "../../http/site.ts";
import { currentCaller } from "../callers.ts";
import type { ConsentRequest } from "../views.tsx";
import { configuration, showProblem } from "./configuration.ts";
import { paths, resourceOf, SCOPE } from "./servers.ts";

export interface PendingConsent extends ConsentRequest {
  /** Each resolves to where the browser goes next. */
  allow(user: Caller): Promise<string>;
  deny(): Promise<string>;
}

export interface OAuthServer {
  /** Answers a request to one of the library's endpoints. */
  handle(exchange: HttpBindings): Promise<void>;
  callerOfToken(token: string): Promise<Caller | undefined>;
  /** What this browser's client is asking for, unless the request has expired. */
  pendingConsent(exchange: HttpBindings): Promise<PendingConsent | undefined>;
}

/** Clients ask for no scope or for ones that they guess, and all expect a refresh token. Each is asked the same. */
function withOwnScopes(url: URL): string {
  const query = url.searchParams;
  const wantsIdToken = query.get("scope")?.split(" ").includes("openid");
  query.set("scope", `${wantsIdToken ? "openid " : ""}${SCOPE} offline_access`);
  if (query.get("prompt") !== "none") query.set("prompt", "consent");
  return url.pathname + url.search;
}

/**
 * Anyone can register any redirect, so sending a faulty request's error there unasked would let a link to this server
 * lead to any site. Only a client on the user's own machine is told.
 */
function keepRefusalsHere(provider: Provider): void {
  provider.on("authorization.error", (context, refusal) => {
    context.state.refusal = refusal;
  });
  provider.use(async (context, next) => {
    await next();
    const { oidc, state } = context as KoaContextWithOIDC;
    if (!state.refusal || oidc.route !== "authorization") return;
    const redirect = URL.parse(String(oidc.params?.redirect_uri));
    if (redirect?.protocol === "http:" && isLoopback(redirect.hostname)) return;
    context.remove("location");
    context.status = 400;
    await showProblem(context as KoaContextWithOIDC, state.refusal);
  });
}

export async function openOAuthServer({ store, log }: App, origin: string): Promise<OAuthServer> {
  const provider = new Provider(origin, await configuration(store, origin));
  provider.proxy = true;
  provider.on("server_error", (_context, err) => log.error({ err }, "the OAuth server failed"));
  keepRefusalsHere(provider);
  const callback = provider.callback();
  const { protocol, host } = new URL(origin);

  async function grant({ params }: Interaction, user: Caller): Promise<string> {
    const granted = new provider.Grant({ accountId: user.id, clientId: String(params.client_id) });
    granted.addOIDCScope(String(params.scope));
    for (const resource of [params.resource].flat()) granted.addResourceScope(String(resource), SCOPE);
    return granted.save();
  }

  return {
    handle({ incoming, outgoing }) {
      // The library builds its URLs from these, so they say what the server knows, whatever the sender wrote.
      Object.assign(incoming.headers, { "x-forwarded-proto": protocol.slice(0, -1), "x-forwarded-host": host });
      const url = new URL(incoming.url ?? "/", origin);
      incoming.url = url.pathname === paths.authorization ? withOwnScopes(url) : url.pathname + url.search;
      return callback(incoming, outgoing);
    },

    async callerOfToken(value) {
      const token = await provider.AccessToken.find(value);
      if (!token || token.isExpired || token.aud !== resourceOf(origin)) return undefined;
      // A refresh that races a revocation can leave a token behind, but not its grant.
      const [granted, user] = await Promise.all([
        provider.Grant.find(token.grantId),
        currentCaller(store, token.accountId),
      ]);
      return granted && user;
    },

    async pendingConsent({ incoming, outgoing }) {
      const interaction = await provider.interactionDetails(incoming, outgoing).catch((error: unknown) => {
        if (!(error instanceof errors.SessionNotFound)) throw error;
      });
      const client = interaction && (await provider.Client.find(String(interaction.params.client_id)));
      if (!interaction || !client) return undefined;
      return {
        clientName: client.clientName,
        redirectUri: String(interaction.params.redirect_uri),
        allow: async (user) =>
          provider.interactionResult(incoming, outgoing, {
            login: { accountId: user.id, remember: false },
            consent: { grantId: await grant(interaction, user) },
          }),
        deny: () =>
          provider.interactionResult(incoming, outgoing, {
            error: "access_denied",
            error_description: "The user did not allow it.",
          }),
      };
    },
  };
}
