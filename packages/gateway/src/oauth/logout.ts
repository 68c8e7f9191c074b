import { createSecrets } from "../secrets.ts";
import { expandConfig } from "../variables.ts";
import type { LoginTarget } from "./login.ts";
import { fetchBriefly, type Login, loadLogin, loginKey } from "./tokens.ts";

/** `forgotten` tokens are deleted here, but stay valid at their server until they expire. */
export type Logout = "none" | "revoked" | "forgotten";

/** Revoking a refresh token ends its whole grant (RFC 7009). */
async function revoke({ tokens, client, discovery }: Login): Promise<boolean> {
  const endpoint: unknown = Reflect.get(discovery.authorizationServerMetadata ?? {}, "revocation_endpoint");
  if (typeof endpoint !== "string") return false;
  const { client_id, client_secret } = client;
  const basic = client_secret && btoa([client_id, client_secret].map(encodeURIComponent).join(":"));
  const response = await fetchBriefly(endpoint, {
    method: "POST",
    redirect: "manual",
    headers: basic ? { authorization: `Basic ${basic}` } : {},
    body: new URLSearchParams({ token: tokens.refresh_token ?? tokens.access_token, client_id }),
  });
  await response.body?.cancel();
  return response.ok;
}

export async function logOut({ name, config, env, credentials }: LoginTarget): Promise<Logout> {
  if (config.transport === "stdio") return "none";
  const key = loginKey(name, expandConfig(config, env, createSecrets()));
  // A refresh in another process would otherwise store the login again.
  const login = await credentials.exclusively(key, async () => {
    const stored = await loadLogin(credentials, key);
    await credentials.remove(key);
    return stored;
  });
  if (!login) return "none";
  return (await revoke(login).catch(() => false)) ? "revoked" : "forgotten";
}
