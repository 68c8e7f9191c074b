import type { Caller, Role } from "@spangate/core";
import { newCallerId, storedProjects } from "../auth/callers.ts";
import { createKey } from "../auth/keys.ts";
import { hashPassword } from "../auth/passwords.ts";
import type { TestServer } from "./test-app.ts";

export const testPassword = "correct horse battery";

export const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

/** The headers of a new key. */
export async function keyHeaders(
  { app }: TestServer,
  role: Role,
  projects: Caller["projects"] = null,
): Promise<Record<string, string>> {
  return bearer((await createKey(app.store, { name: role, role, projects, expiresAt: null })).key);
}

/** A new user, whose password is `testPassword`, under a hash that is quick to check. */
export async function testUser(
  { app }: TestServer,
  role: Role = "member",
  projects: Caller["projects"] = null,
): Promise<Caller> {
  const user = { id: newCallerId("user"), name: `${role}-${crypto.randomUUID().slice(0, 8)}`, role, projects };
  const password_hash = await hashPassword(testPassword, { N: 16, r: 1, p: 1 });
  await app.store.state
    .insertInto("users")
    .values({ ...user, projects: storedProjects(projects), password_hash })
    .execute();
  return user;
}

export function postForm(
  url: string,
  fields: Record<string, string>,
  headers: Record<string, string> = {},
): Promise<Response> {
  return fetch(url, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
}

/** The headers of a browser that has signed in. */
export async function sessionHeaders({ url }: TestServer, { name }: Caller): Promise<Record<string, string>> {
  const response = await postForm(`${url}/login`, { name, password: testPassword });
  const cookie = response.headers.get("set-cookie")?.split(";")[0];
  if (!cookie) throw new Error(`Signing in gave ${response.status}.`);
  return { cookie };
}
