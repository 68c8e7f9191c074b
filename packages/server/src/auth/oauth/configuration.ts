import { generateKeyPairSync } from "node:crypto";
import type { Store } from "@spangate/store";
import {
  type ClientMetadata,
  type Configuration,
  type ErrorOut,
  errors,
  type JWK,
  type KoaContextWithOIDC,
} from "oidc-provider";
import { documentOf, pageHeaders } from "../../pages/layout.tsx";
import { currentCaller } from "../callers.ts";
import { newSecret } from "../secrets.ts";
import { problemView } from "../views.tsx";
import { storeAdapter } from "./adapter.ts";
import { paths, resourceOf, SCOPE } from "./servers.ts";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const REGISTRATION_BYTES = 4096;

/** Whichever replica needs them first makes them. */
async function sharedSecrets({ state }: Store): Promise<{ cookieKey: string; signingKey: JWK }> {
  const stored = state.selectFrom("auth_secrets").select("value").where("name", "=", "oauth");
  if (!(await stored.executeTakeFirst())) {
    const signingKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
    await state
      .insertInto("auth_secrets")
      .values({ name: "oauth", value: JSON.stringify({ cookieKey: newSecret(), signingKey }) })
      .onConflict((row) => row.doNothing())
      .execute();
  }
  return JSON.parse((await stored.executeTakeFirstOrThrow()).value);
}

const keptFields =
  /^(client_(id|id_issued_at|secret|secret_expires_at|name)|redirect_uris|token_endpoint_auth_method)$/;

/**
 * MCP clients seldom say that they are native applications, and ask for grants and scopes that no one server has.
 * RFC 7591 lets a server replace what it is sent, so each field that is not kept takes its value from `clientDefaults`.
 */
function trimRegistration(metadata: ClientMetadata): void {
  for (const [field, value] of Object.entries(metadata))
    if (value === null || !keptFields.test(field)) delete metadata[field];
  if (Buffer.byteLength(JSON.stringify(metadata)) > REGISTRATION_BYTES)
    throw new errors.InvalidClientMetadata(`the name and redirect_uris are larger than ${REGISTRATION_BYTES} bytes`);
}

export async function showProblem(context: KoaContextWithOIDC, { error, error_description }: ErrorOut): Promise<void> {
  context.set(pageHeaders());
  context.type = "html";
  context.body = await documentOf(problemView(error_description ?? error));
}

export async function configuration(store: Store, origin: string): Promise<Configuration> {
  const { cookieKey, signingKey } = await sharedSecrets(store);
  const { consent, ...routes } = paths;
  const audience = resourceOf(origin);
  return {
    adapter: (model) => storeAdapter(store, model),
    jwks: { keys: [signingKey] },
    // The library's own names are common ones, and every port of a host shares its cookies.
    cookies: {
      keys: [cookieKey],
      names: { session: "spangate_oauth", interaction: "spangate_consent", resume: "spangate_resume" },
    },
    routes,
    scopes: [SCOPE, "offline_access"],
    responseTypes: ["code"],
    pkce: { required: () => true },
    clientAuthMethods: ["none", "client_secret_basic", "client_secret_post"],
    clientDefaults: {
      // A native client may redirect to HTTPS, to a scheme of its own, or to loopback on any port.
      application_type: "native",
      grant_types: ["authorization_code", "refresh_token"],
      id_token_signed_response_alg: "ES256",
    },
    extraClientMetadata: {
      properties: ["client_name"],
      validator: (_context, _field, _value, metadata) => trimRegistration(metadata),
    },
    clientBasedCORS: () => true,
    fetch: () => Promise.reject(new Error("The OAuth server fetches nothing.")),
    interactions: { url: (_context, { uid }) => `${consent}/${uid}` },
    findAccount: async (_context, id) =>
      (await currentCaller(store, id)) && { accountId: id, claims: () => ({ sub: id }) },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: HOUR,
      IdToken: HOUR,
      RefreshToken: 30 * DAY,
      Grant: 365 * DAY,
      Interaction: 30 * MINUTE,
      Session: MINUTE,
    },
    renderError: showProblem,
    features: {
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: { enabled: true, allowedPolicy: (_context, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        defaultResource: () => audience,
        useGrantedResource: () => true,
        getResourceServerInfo(_context, resource) {
          if (![audience, origin].includes(resource.replace(/\/$/, "")))
            throw new errors.InvalidTarget(`the only resource here is ${audience}`);
          return { scope: SCOPE, audience, accessTokenFormat: "opaque" };
        },
      },
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      pushedAuthorizationRequests: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
    },
  };
}
