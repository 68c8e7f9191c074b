import { ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { clientAddress } from "../http/client-address.ts";
import type { ServerContext, ServerEnv } from "../http/env.ts";
import type { Site } from "../http/site.ts";
import { WINDOW_SECONDS } from "./attempts.ts";
import { createPasswordCheck } from "./password-check.ts";
import { endSession, startSession } from "./sessions.ts";
import { signInPage } from "./views.tsx";

const FORM_BYTES = 32 * 1024;

export const smallForm: MiddlewareHandler<ServerEnv> = bodyLimit({
  maxSize: FORM_BYTES,
  onError() {
    throw new ToolError("limit", `The form is larger than ${FORM_BYTES} bytes.`);
  },
});

export async function readForm(c: ServerContext): Promise<Record<string, string | undefined>> {
  return Object.fromEntries(new URLSearchParams(await c.req.text()));
}

const refusals = {
  wrong: { status: 401, problem: "The name or password is wrong." },
  "too many": { status: 429, problem: `Too many attempts. Try again in ${WINDOW_SECONDS / 60} minutes.` },
  busy: { status: 429, problem: "Too many people are signing in at once. Try again in a moment." },
} as const;

/** A path on this server, whatever the form says. A browser reads a leading `//` as another host. */
function pathHere(next: string | undefined): string {
  const url = URL.parse(next ?? "/", "http://here");
  return url?.origin === "http://here" ? url.pathname.replace(/^\/+/, "/") + url.search : "/";
}

export function signInRoutes(store: Store, site: Site): Hono<ServerEnv> {
  const checkPassword = createPasswordCheck(store);
  return new Hono<ServerEnv>()
    .get("/login", (c) => signInPage(c, 200, { next: pathHere(c.req.query("next")) }))
    .post("/login", smallForm, async (c) => {
      const { name = "", password = "", next } = await readForm(c);
      const user = await checkPassword(name, password, clientAddress(c, site));
      if (typeof user === "string") {
        if (user !== "wrong") c.header("retry-after", user === "busy" ? "1" : String(WINDOW_SECONDS));
        return signInPage(c, refusals[user].status, { next: pathHere(next), name, problem: refusals[user].problem });
      }
      await startSession(c, store, user);
      return c.redirect(pathHere(next), 303);
    })
    .post("/logout", smallForm, async (c) => {
      const { next } = await readForm(c);
      await endSession(c, store);
      return c.redirect(pathHere(next), 303);
    });
}
