import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from "@modelcontextprotocol/client";
import { type Environment, messageOf, shorten, ToolError } from "@spangate/core";
import type { RemoteConfig, ServerConfig } from "../config.ts";
import { createSecrets, type Secrets } from "../secrets.ts";
import { expandConfig } from "../variables.ts";
import { unlessAborted } from "../waiting.ts";
import { listenForRedirect } from "./callback.ts";
import type { Credentials } from "./credentials.ts";
import { fetchBriefly, type Login, loginKey } from "./tokens.ts";

export interface LoginPrompt {
  /** Sends the person to the authorization page. */
  show(url: URL): void | Promise<void>;
  /** Ends the wait for the person. */
  readonly signal: AbortSignal;
}

export interface LoginTarget {
  readonly name: string;
  readonly config: ServerConfig;
  readonly env: Environment;
  readonly credentials: Credentials;
}

/** The server's 401 may name its metadata and the scopes that it wants. */
async function challengeOf({ url, headers, transport }: RemoteConfig): Promise<Response> {
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await fetchBriefly(url, {
    ...(transport === "http" && ping),
    headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
    redirect: "manual",
  });
  await response.body?.cancel();
  return response;
}

async function authorize(config: RemoteConfig, prompt: LoginPrompt, secrets: Secrets): Promise<Login> {
  const { clientId, clientSecret, scope, scopes, callbackPort } = config.oauth ?? {};
  const challenge = extractWWWAuthenticateParams(await challengeOf(config));
  using callback = await listenForRedirect(callbackPort);
  const login: { -readonly [Key in keyof Login]?: Login[Key] } = {
    client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
  };
  const keep =
    <Key extends keyof Login>(key: Key) =>
    (value: Login[Key]): void => {
      login[key] = value;
    };
  let verifier = "";
  const provider: OAuthClientProvider = {
    sdkLogger: {},
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: "Spangate",
      redirect_uris: [callback.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => callback.state,
    clientInformation: () => login.client,
    saveClientInformation: keep("client"),
    tokens: () => undefined,
    saveTokens: keep("tokens"),
    discoveryState: () => login.discovery,
    saveDiscoveryState: keep("discovery"),
    saveResourceUrl: keep("resource"),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    redirectToAuthorization(url) {
      if (!/^https?:$/.test(url.protocol)) throw new Error("its authorization page is not a web address");
      return prompt.show(url);
    },
  };
  const request = {
    serverUrl: config.url,
    scope: scope ?? scopes?.join(" ") ?? challenge.scope,
    resourceMetadataUrl: challenge.resourceMetadataUrl,
    fetchFn: fetchBriefly,
  };
  await auth(provider, request);
  secrets.add(login.client?.client_secret);
  const query = await unlessAborted(callback.redirected, prompt.signal);
  const authorizationCode = query.get("code");
  if (!authorizationCode) throw new Error(`it was refused (${query.get("error_description") ?? query.get("error")})`);
  await auth(provider, { ...request, authorizationCode, iss: query.get("iss") ?? undefined });
  return { ...login, issuedAt: Date.now() } as Login;
}

export async function logIn({ name, config, env, credentials }: LoginTarget, prompt: LoginPrompt): Promise<void> {
  if (config.transport === "stdio" || !config.oauth) {
    throw new ToolError(
      "invalid_input",
      `The server ${name} takes its credentials from the config, not from a login.`,
      'A login is for a server with a "url" and no Authorization header.',
    );
  }
  const secrets = createSecrets();
  try {
    const expanded = expandConfig(config, env, secrets);
    await credentials.save(loginKey(name, expanded), JSON.stringify(await authorize(expanded, prompt, secrets)));
  } catch (error) {
    if (prompt.signal.aborted) throw new ToolError("timeout", `Nobody finished the login to ${name} in time.`);
    throw new ToolError(
      "upstream",
      `The login to ${name} failed: ${shorten(secrets.redact(messageOf(error)), 500)}.`,
      'If the server registers no clients itself, give it "oauth": {"clientId": …, "callbackPort": …} in the config.',
    );
  }
}
