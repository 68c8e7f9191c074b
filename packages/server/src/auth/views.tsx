import type { Caller } from "@spangate/core";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ServerContext } from "../http/env.ts";
import { type Html, Layout, sendPage } from "../pages/layout.tsx";

interface SignIn {
  /** Where to go afterwards. */
  readonly next: string;
  readonly name?: string;
  readonly problem?: string;
}

export function signInPage(
  c: ServerContext,
  status: ContentfulStatusCode,
  { next, name, problem }: SignIn,
): Promise<Response> {
  const page = (
    <Layout title="Sign in">
      <form class="card stack" method="post" action="/login">
        <h1>Sign in</h1>
        {problem && (
          <p class="notice bad" role="alert">
            {problem}
          </p>
        )}
        <input type="hidden" name="next" value={next} />
        <label>
          Name
          <input name="name" value={name} autocomplete="username" autocapitalize="none" required autofocus={!name} />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required autofocus={Boolean(name)} />
        </label>
        <div class="row">
          <button class="primary" type="submit">
            Sign in
          </button>
        </div>
        <p class="muted">
          Whoever runs this server makes accounts with <code>spangate users create</code>.
        </p>
      </form>
    </Layout>
  );
  return sendPage(c, page, { status });
}

export interface ConsentRequest {
  readonly clientName: string | undefined;
  readonly redirectUri: string;
}

/** A long name could push the redirect off the screen, and some characters hide or reorder text. */
function shownName(name = "(no name)"): string {
  return name.replace(/^(.{80}).+/su, "$1…").replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd");
}

export function consentPage(
  c: ServerContext,
  user: Caller,
  { clientName, redirectUri }: ConsentRequest,
): Promise<Response> {
  // Parsing spells out a look-alike host name, and a user name before the host would only disguise it.
  const redirect = Object.assign(new URL(redirectUri), { username: "", password: "" });
  const page = (
    <Layout title="Allow this application?">
      <div class="card stack">
        <h1>Allow this application?</h1>
        <dl class="pairs">
          <dt>It calls itself</dt>
          <dd>{shownName(clientName)}</dd>
          <dt>Access is sent to</dt>
          <dd>
            <code>{redirect.href}</code>
          </dd>
          <dt>It will act as</dt>
          <dd>
            {user.name}, {user.role} in {user.projects?.join(", ") ?? "all projects"}
          </dd>
        </dl>
        <p class="muted">Anyone can register under any name. Allow it only if you have just asked it to connect.</p>
        <form class="row" method="post">
          <button class="primary" type="submit" name="decision" value="allow">
            Allow
          </button>
          <button type="submit" name="decision" value="deny">
            Deny
          </button>
          <button type="submit" formaction="/logout" name="next" value={c.req.path}>
            Change user
          </button>
        </form>
      </div>
    </Layout>
  );
  return sendPage(c, page, { formsLeave: true });
}

/** For an authorization request that cannot be sent back to its client. */
export function problemView(problem: string): Html {
  return (
    <Layout title="Cannot connect">
      <div class="card stack">
        <h1>Cannot connect</h1>
        <p class="notice bad" role="alert">
          {problem}
        </p>
        <p>Go back to the application and connect again. If this repeats, clear its saved sign-in first.</p>
      </div>
    </Layout>
  );
}
