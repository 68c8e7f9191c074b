import { randomBytes } from "node:crypto";
import { type Caller, localCaller, ToolError } from "@spangate/core";
import { type Database, type Json, json, type SelectQueryBuilder, type Store, time } from "@spangate/store";

export const callerColumns = ["id", "name", "role", "projects"] as const;

/** The keys that work now. Nothing caches them, which is what makes a revocation immediate on every replica. */
export function liveKeys({ state }: Store): SelectQueryBuilder<Database, "api_keys", Caller> {
  return state
    .selectFrom("api_keys")
    .select(callerColumns)
    .where("revoked_at", "is", null)
    .where((key) => key.or([key("expires_at", "is", null), key("expires_at", ">", time())]));
}

export function liveUsers({ state }: Store): SelectQueryBuilder<Database, "users", Caller> {
  return state.selectFrom("users").select(callerColumns).where("disabled", "=", false);
}

/** A caller's rights as they are now, or undefined once its key is revoked or expired, or its user is disabled. */
export async function currentCaller(store: Store, id: string): Promise<Caller | undefined> {
  if (id === localCaller.id) return localCaller;
  return id.startsWith("key_")
    ? liveKeys(store).where("id", "=", id).executeTakeFirst()
    : liveUsers(store).where("id", "=", id).executeTakeFirst();
}

export function newCallerId(kind: "key" | "user"): string {
  return `${kind}_${randomBytes(8).toString("hex")}`;
}

export function checkedName(name: string): string {
  if (/^\P{C}{1,100}$/u.test(name.trim())) return name.trim();
  throw new ToolError("invalid_input", "A name has 1 to 100 characters, none of them a control character.");
}

export function storedProjects(projects: Caller["projects"]): Json<readonly string[]> | null {
  if (projects?.some((project) => project.trim() === ""))
    throw new ToolError("invalid_input", "A project's name cannot be empty.", "Leave out --project for all projects.");
  return projects && json([...new Set(projects)]);
}
