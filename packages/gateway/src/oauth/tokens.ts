import { hash } from "node:crypto";
import {
  type FetchLike,
  type OAuthClientInformationMixed,
  type OAuthDiscoveryState,
  OAuthError,
  OAuthErrorCode,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import type { RemoteConfig } from "../config.ts";
import type { Secrets } from "../secrets.ts";
import type { Credentials } from "./credentials.ts";

export interface Login {
  readonly tokens: OAuthTokens;
  /** Milliseconds since 1970. */
  readonly issuedAt: number;
  readonly client: OAuthClientInformationMixed;
  readonly discovery: OAuthDiscoveryState;
  readonly resource: string | undefined;
}

export interface Tokens {
  current(): Promise<string | undefined>;
  /** A token other than the one that the server refused, if one can be had without a person. */
  replace(refused: string | undefined): Promise<string | undefined>;
}

interface TokenOptions {
  readonly name: string;
  readonly config: RemoteConfig;
  readonly credentials: Credentials;
  readonly secrets: Secrets;
}

const REQUEST_MS = 10_000;
/** How soon a logout or a new login in another process takes effect here. */
const RECHECK_MS = 1000;
const USED_SHARE_OF_LIFETIME = 0.9;
const passingFaults: readonly string[] = [OAuthErrorCode.ServerError, OAuthErrorCode.TemporarilyUnavailable];

/** The address is part of the key, so that a name pointed elsewhere never sends the old server's token there. */
export function loginKey(name: string, { url }: RemoteConfig): string {
  return `${name} ${hash("sha256", url)}`;
}

export async function loadLogin(credentials: Credentials, key: string): Promise<Login | undefined> {
  const text = await credentials.load(key);
  return text === undefined ? undefined : JSON.parse(text);
}

export const fetchBriefly: FetchLike = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });

function isExpiring({ tokens, issuedAt }: Login): boolean {
  return tokens.expires_in !== undefined && Date.now() > issuedAt + tokens.expires_in * 1000 * USED_SHARE_OF_LIFETIME;
}

/** An overloaded server may name its error in any way, and none of them means that the grant is gone. */
const fetchTokens: FetchLike = async (url, init) => {
  const response = await fetchBriefly(url, init);
  if (response.status < 500 && response.status !== 408 && response.status !== 429) return response;
  await response.body?.cancel();
  throw new Error(`its authorization server answered HTTP ${response.status}`);
};

async function refreshed(login: Login, refreshToken: string): Promise<Login> {
  try {
    const tokens = await refreshAuthorization(login.discovery.authorizationServerUrl, {
      metadata: login.discovery.authorizationServerMetadata,
      clientInformation: login.client,
      refreshToken,
      resource: login.resource,
      fetchFn: fetchTokens,
    });
    return { ...login, tokens, issuedAt: Date.now() };
  } catch (error) {
    if (!(error instanceof OAuthError) || passingFaults.includes(error.code)) throw error;
    return { ...login, tokens: { ...login.tokens, refresh_token: undefined } };
  }
}

export function storedTokens({ name, config, credentials, secrets }: TokenOptions): Tokens {
  const key = loginKey(name, config);
  let login: Login | undefined;
  let renewing: Promise<void> | undefined;

  function adopt(next: Login | undefined): Login | undefined {
    for (const secret of [next?.tokens.access_token, next?.tokens.refresh_token, next?.client.client_secret]) {
      secrets.add(secret);
    }
    login = next;
    return next;
  }

  let checked = { at: 0, done: Promise.resolve() };

  async function check(): Promise<void> {
    // A login that is known stays in use while the store is down.
    const stored = await loadLogin(credentials, key).catch((error: unknown) => login ?? Promise.reject(error));
    if (!stored || !login || stored.issuedAt > login.issuedAt) adopt(stored);
  }

  async function renew(stale: string | undefined): Promise<void> {
    await credentials.exclusively(key, async () => {
      const stored = adopt(await loadLogin(credentials, key));
      if (!stored?.tokens.refresh_token || (stored.tokens.access_token !== stale && !isExpiring(stored))) return;
      await credentials.save(key, JSON.stringify(adopt(await refreshed(stored, stored.tokens.refresh_token))));
    });
  }

  async function replace(stale: string | undefined): Promise<string | undefined> {
    if (login?.tokens.access_token === stale) {
      renewing ??= renew(stale).finally(() => {
        renewing = undefined;
      });
      await renewing;
    }
    return login?.tokens.access_token === stale ? undefined : login?.tokens.access_token;
  }

  return {
    replace,
    async current() {
      if (Date.now() - checked.at > RECHECK_MS) checked = { at: Date.now(), done: check() };
      await checked.done;
      // If the early refresh fails the token may still work, and a 401 brings the failure out.
      if (login?.tokens.refresh_token && isExpiring(login))
        await Promise.allSettled([replace(login.tokens.access_token)]);
      return login?.tokens.access_token;
    },
  };
}
