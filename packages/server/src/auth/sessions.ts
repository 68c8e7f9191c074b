import type { Caller } from "@spangate/core";
import { type Store, time } from "@spangate/store";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { ServerContext } from "../http/env.ts";
import { isFromOtherSite } from "../http/site.ts";
import { liveUsers } from "./callers.ts";
import { digestOf, newSecret } from "./secrets.ts";

const COOKIE = "spangate_session";
const LIFETIME_SECONDS = 7 * 24 * 60 * 60;

/** Over HTTPS the `__Host-` prefix stops a sibling domain from planting a session of its own. */
function cookieOptions(c: ServerContext): CookieOptions {
  const secure = c.get("origin").startsWith("https:");
  return { httpOnly: true, sameSite: "Lax", path: "/", secure, prefix: secure ? "host" : undefined };
}

function sessionDigest(c: ServerContext): string | undefined {
  const secret = getCookie(c, COOKIE, cookieOptions(c).prefix);
  return secret && digestOf(secret);
}

export async function startSession(c: ServerContext, { state }: Store, user: Caller): Promise<void> {
  const secret = newSecret();
  await state
    .deleteFrom("browser_sessions")
    .where((row) => row.or([row("expires_at", "<", time()), row("digest", "=", sessionDigest(c) ?? "")]))
    .execute();
  const expires_at = time(new Date(Date.now() + LIFETIME_SECONDS * 1000));
  await state
    .insertInto("browser_sessions")
    .values({ digest: digestOf(secret), user_id: user.id, expires_at })
    .execute();
  setCookie(c, COOKIE, secret, { ...cookieOptions(c), maxAge: LIFETIME_SECONDS });
}

export async function endSession(c: ServerContext, { state }: Store): Promise<void> {
  const digest = sessionDigest(c);
  if (digest) await state.deleteFrom("browser_sessions").where("digest", "=", digest).execute();
  deleteCookie(c, COOKIE, cookieOptions(c));
}

/** The signed-in user. From another site the cookie counts only for following a link, whose page that site cannot read. */
export async function sessionUser(c: ServerContext, store: Store): Promise<Caller | undefined> {
  const digest = sessionDigest(c);
  if (!digest || (isFromOtherSite(c) && c.req.header("sec-fetch-dest") !== "document")) return undefined;
  const session = store.state
    .selectFrom("browser_sessions")
    .select("user_id")
    .where("digest", "=", digest)
    .where("expires_at", ">", time());
  return liveUsers(store).where("id", "in", session).executeTakeFirst();
}
