import type { Context } from "hono";
import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export type Html = JSX.Element;

const sections = {
  Connect: "/",
  Projects: "/projects",
  Runs: "/runs",
  Approvals: "/approvals",
  Playground: "/playground",
  Artifacts: "/artifacts",
};

export type Section = keyof typeof sections;

export interface LayoutProps {
  readonly title: string;
  /** Without one the page stands alone in a narrow column, as for signing in. */
  readonly section?: Section;
  readonly person?: { readonly name: string };
  /** How many calls wait for approval. */
  readonly waiting?: number;
  readonly children?: Child;
}

function Brand(): Html {
  return (
    <a class="brand" href="/">
      <img src="/assets/icon.svg" alt="" width="22" height="22" />
      Spangate
    </a>
  );
}

function Masthead({ section, person, waiting }: LayoutProps): Html {
  return (
    <header class="masthead">
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <div>
        <Brand />
        <nav aria-label="Pages">
          {Object.entries(sections).map(([name, href]) => (
            <a href={href} aria-current={name === section ? "page" : undefined}>
              {name} {name === "Approvals" && Boolean(waiting) && <span class="badge warn">{waiting}</span>}
            </a>
          ))}
        </nav>
        {person && (
          <form class="row" method="post" action="/logout">
            <span class="muted">{person.name}</span>
            <button type="submit">Sign out</button>
          </form>
        )}
      </div>
    </header>
  );
}

export function Layout(props: LayoutProps): Html {
  const { title, section, children } = props;
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Spangate`}</title>
        <link rel="icon" href="/assets/icon.svg" />
        <link rel="stylesheet" href="/assets/pages.css" />
        <script type="module" src="/assets/pages.js" />
      </head>
      <body>
        {section && <Masthead {...props} />}
        <main id="content" class={section ? undefined : "alone"}>
          {!section && <Brand />}
          {children}
        </main>
      </body>
    </html>
  );
}

export interface SendOptions {
  readonly status?: ContentfulStatusCode;
  /** For a form that is answered with a redirect to another site, which browsers check against `form-action` too. */
  readonly formsLeave?: boolean;
}

const policy =
  "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

export function pageHeaders({ formsLeave }: SendOptions = {}): Record<string, string> {
  return {
    "content-security-policy": formsLeave ? policy : `${policy}; form-action 'self'`,
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    // With no-referrer, browsers would send `Origin: null` on our own forms.
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
  };
}

export async function documentOf(page: Html): Promise<string> {
  return `<!doctype html>${await (await page).toString()}`;
}

export async function sendPage(c: Context, page: Html, options: SendOptions = {}): Promise<Response> {
  return c.html(await documentOf(page), options.status ?? 200, pageHeaders(options));
}
