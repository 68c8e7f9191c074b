import type { ProgramError } from "@spangate/sandbox";
import type { Child } from "hono/jsx";
import type { Html } from "../layout.tsx";

export type Tone = "good" | "warn" | "bad" | "accent" | "violet" | "teal" | "plain";

interface Parent {
  readonly children?: Child;
}

interface Link {
  readonly label: string;
  readonly href: string;
}

export function Heading({
  title,
  about,
  back,
  children,
}: Parent & { title: string; about?: Child; back?: Link }): Html {
  return (
    <div class="heading row spread">
      <div>
        {back && (
          <p>
            <a href={back.href}>← {back.label}</a>
          </p>
        )}
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      {children}
    </div>
  );
}

export function Part({ title, beside, children }: Parent & { title: string; beside?: Child }): Html {
  return (
    <section class="stack" aria-label={title}>
      <div class="row spread">
        <h2>{title}</h2>
        {beside}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }): Html {
  return (
    <div class="card empty stack">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }): Html {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Failure({ error: { message, hint, line, source } }: { error: Omit<ProgramError, "code"> }): Html {
  return (
    <div class="notice bad" role="alert">
      <strong>{message}</strong>
      {line !== undefined && <code>{`Line ${line}${source ? `: ${source}` : ""}`}</code>}
      {hint && <p>{hint}</p>}
    </div>
  );
}

/** The inner element keeps a first line break, which a bare `pre` would drop. */
export function Code({ text }: { text: string }): Html {
  return (
    <pre>
      <code>{text}</code>
    </pre>
  );
}

export function Copyable({ text, name }: { text: string; name: string }): Html {
  return (
    <div class="copyable">
      <Code text={text} />
      <button type="button" hidden aria-label={`Copy ${name}`} aria-live="polite">
        Copy
      </button>
    </div>
  );
}

/** Names with their values. One whose value is missing is left out. */
export function Pairs({
  of,
  look = "pairs",
}: {
  of: Readonly<Record<string, Child>>;
  look?: "pairs" | "figures card";
}): Html {
  const given = Object.entries(of).filter(([, value]) => value !== undefined && value !== null);
  return (
    <dl class={look}>
      {given.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Choices({ label, links, current }: { label: string; links: readonly Link[]; current?: string }): Html {
  return (
    <nav class="choices" aria-label={label}>
      {links.map((item) => (
        <a href={item.href} aria-current={item.label === current ? "true" : undefined}>
          {item.label}
        </a>
      ))}
    </nav>
  );
}

export function Pager({ first, next }: { first?: string | false; next?: string | false | null }): Html | null {
  if (!first && !next) return null;
  return (
    <nav class="row" aria-label="Paging">
      {first && (
        <a class="button" href={first}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={next} rel="next">
          Next page
        </a>
      )}
    </nav>
  );
}

/** A stretch of a track, in shares of its length. It is SVG because the content security policy allows no inline style. */
export function Bar({ from = 0, share, tone = "accent" }: { from?: number; share: number; tone?: Tone }): Html {
  const width = share > 0 ? Math.max(share, 0.004) : 0;
  return (
    <svg class={`bar ${tone}`} aria-hidden="true">
      <rect x={along(Math.min(from, 1 - width))} width={along(width)} height="100%" rx="2" />
    </svg>
  );
}

export const along = (share: number): string => `${(share * 100).toFixed(2)}%`;
