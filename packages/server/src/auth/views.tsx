import type { Caller } from "@spangate/core";
import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ServerContext } from "../http/env.ts";

type Page = Response | Promise<Response>;

/** There is no `form-action`, since browsers apply it to the redirect that takes the code to the client. */
const headers = {
  "content-security-policy": "default-src 'none'; style-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

function page(c: ServerContext, status: ContentfulStatusCode, title: string, body: Child): Page {
  return c.html(
    <html lang="en">
      <title>{title}</title>
      <h1>{title}</h1>
      {body}
    </html>,
    status,
    headers,
  );
}

interface SignIn {
  /** Where to go afterwards. */
  readonly next: string;
  readonly name?: string;
  readonly problem?: string;
}

export function signInPage(c: ServerContext, status: ContentfulStatusCode, { next, name, problem }: SignIn): Page {
  return page(
    c,
    status,
    "Sign in",
    <form method="post" action="/login">
      {problem && <p role="alert">{problem}</p>}
      <input type="hidden" name="next" value={next} />
      <label>
        Name <input name="name" value={name} autocomplete="username" autocapitalize="none" required autofocus />
      </label>
      <label>
        Password <input name="password" type="password" autocomplete="current-password" required />
      </label>
      <button type="submit">Sign in</button>
      <p>
        Whoever runs this server makes accounts with <code>spangate users create</code>.
      </p>
    </form>,
  );
}

export interface ConsentRequest {
  readonly clientName: string | undefined;
  readonly redirectUri: string;
}

export function consentPage(c: ServerContext, user: Caller, { clientName, redirectUri }: ConsentRequest): Page {
  // Characters that hide or reorder text could make one client pass for another.
  const visible = (text: string): string => text.replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd");
  return page(
    c,
    200,
    "Allow this application?",
    <>
      <dl>
        <dt>It calls itself</dt>
        <dd>{visible(clientName ?? "(no name)")}</dd>
        <dt>Access is sent to</dt>
        <dd>
          <code>{visible(new URL(redirectUri).href)}</code>
        </dd>
        <dt>It will act as</dt>
        <dd>
          {user.name}, {user.role} of {user.projects?.join(", ") ?? "all projects"}
        </dd>
      </dl>
      <p>Anyone can register an application under any name. Allow it only if you have just asked it to connect.</p>
      <form method="post">
        <button type="submit" name="decision" value="allow">
          Allow
        </button>{" "}
        <button type="submit" name="decision" value="deny">
          Deny
        </button>
      </form>
      <form method="post" action="/logout">
        <input type="hidden" name="next" value={c.req.path} />
        <button type="submit">Sign in as someone else</button>
      </form>
    </>,
  );
}

/** For an authorization request that cannot be sent back to its client. */
export async function problemHtml(problem: string): Promise<string> {
  return String(
    await (
      <html lang="en">
        <p role="alert">{problem}</p>
        <p>Go back to the application and connect again.</p>
      </html>
    ),
  );
}

export async function problemPage(c: ServerContext, problem: string): Promise<Response> {
  return c.html(await problemHtml(problem), 400, headers);
}
