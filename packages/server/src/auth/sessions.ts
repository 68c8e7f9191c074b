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

/** A user, and the stored hash that the typed password matched. */
export interface Proof {
  readonly id: string;
  readonly password_hash: string;
}

/** False if the password was changed, or the user disabled, while it was checked: that sign-out missed this session. */
export async function startSession(c: ServerContext, { state }: Store, proof: Proof): Promise<boolean> {
  const secret = newSecret();
  const started = await state.transaction().execute(async (transaction) => {
    // An update holds the row, so a change of it comes wholly before or after.
    const { numUpdatedRows } = await transaction
      .updateTable("users")
      .set({ disabled: false })
      .where((row) => row.and({ ...proof, disabled: false }))
      .executeTakeFirst();
    if (numUpdatedRows === 0n) return false;
    const expires_at = time(new Date(Date.now() + LIFETIME_SECONDS * 1000));
    await transaction
      .insertInto("browser_sessions")
      .values({ digest: digestOf(secret), user_id: proof.id, expires_at })
      .execute();
    return true;
  });
  if (!started) return false;
  await state
    .deleteFrom("browser_sessions")
    .where((row) => row.or([row("expires_at", "<", time()), row("digest", "=", sessionDigest(c) ?? "")]))
    .execute();
  setCookie(c, COOKIE, secret, { ...cookieOptions(c), maxAge: LIFETIME_SECONDS });
  return true;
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
