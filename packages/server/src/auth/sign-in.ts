import type { Store } from "@spangate/store";
import { Hono } from "hono";
import { clientAddress } from "../http/client-address.ts";
import type { ServerEnv } from "../http/env.ts";
import { readForm } from "../http/form.ts";
import type { Site } from "../http/site.ts";
import { WINDOW_SECONDS } from "./attempts.ts";
import { createPasswordCheck } from "./password-check.ts";
import { endSession, startSession } from "./sessions.ts";
import { signInPage } from "./views.tsx";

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
    .post("/login", async (c) => {
      const { name = "", password = "", next } = await readForm(c);
      const proof = await checkPassword(name, password, clientAddress(c, site));
      if (typeof proof === "object" && (await startSession(c, store, proof))) return c.redirect(pathHere(next), 303);
      const refusal = typeof proof === "string" ? proof : "wrong";
      if (refusal !== "wrong") c.header("retry-after", refusal === "busy" ? "1" : String(WINDOW_SECONDS));
      const { status, problem } = refusals[refusal];
      return signInPage(c, status, { next: pathHere(next), name, problem });
    })
    .post("/logout", async (c) => {
      const { next } = await readForm(c);
      await endSession(c, store);
      return c.redirect(pathHere(next), 303);
    });
}
