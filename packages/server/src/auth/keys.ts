import { type Caller, ToolError } from "@spangate/core";
import { type Store, time } from "@spangate/store";
import { callerColumns, checkedName, liveKeys, newCallerId, storedProjects } from "./callers.ts";
import { digestOf, newSecret } from "./secrets.ts";

/** Tells a key from an OAuth token, and lets a secret scanner find one. */
const PREFIX = "spangate_";

export interface NewKey extends Omit<Caller, "id"> {
  readonly expiresAt: Date | null;
}

export interface KeyRecord extends Caller {
  readonly status: "active" | "expired" | "revoked";
  readonly created_at: string;
  readonly expires_at: string | null;
}

export function isKey(token: string): boolean {
  return token.startsWith(PREFIX);
}

/** The key is returned this once, and cannot be recovered from the store. */
export async function createKey(
  { state }: Store,
  { name, role, projects, expiresAt }: NewKey,
): Promise<{ id: string; key: string }> {
  const id = newCallerId("key");
  const key = PREFIX + newSecret();
  await state
    .insertInto("api_keys")
    .values({
      id,
      name: checkedName(name),
      role,
      projects: storedProjects(projects),
      digest: digestOf(key),
      expires_at: expiresAt && time(expiresAt),
    })
    .execute();
  return { id, key };
}

export function callerOfKey(store: Store, key: string): Promise<Caller | undefined> {
  return liveKeys(store).where("digest", "=", digestOf(key)).executeTakeFirst();
}

export async function listKeys({ state }: Store): Promise<KeyRecord[]> {
  const rows = await state
    .selectFrom("api_keys")
    .select([...callerColumns, "created_at", "expires_at", "revoked_at"])
    .orderBy("created_at")
    .execute();
  return rows.map(({ revoked_at, ...key }) => {
    const isExpired = key.expires_at !== null && Date.parse(key.expires_at) <= Date.now();
    return { ...key, status: revoked_at ? "revoked" : isExpired ? "expired" : "active" };
  });
}

/** Revokes the live key that has this id or name, or that is this text. */
export async function revokeKey(store: Store, which: string): Promise<Caller> {
  const matches = await liveKeys(store)
    .where((key) => key.or([key("id", "=", which), key("name", "=", which), key("digest", "=", digestOf(which))]))
    .execute();
  const [key] = matches;
  if (!key)
    throw new ToolError("not_found", "No active key has that id or name.", "`spangate keys list` shows every key.");
  if (matches.length > 1) {
    const ids = matches.map(({ id }) => id).join(", ");
    throw new ToolError("conflict", `${matches.length} active keys are named ${which}.`, `Give one's id: ${ids}.`);
  }
  await store.state.updateTable("api_keys").set({ revoked_at: time() }).where("id", "=", key.id).execute();
  return key;
}
