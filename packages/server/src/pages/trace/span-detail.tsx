import { asText, count, cut, dollars, duration, moment } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Badge, Code, Failure, Pairs } from "../parts/blocks.tsx";
import { messagesOf } from "./messages.ts";
import type { FullSpan } from "./span.ts";
import { toneOf } from "./waterfall.tsx";

const MOST_ITEMS = 50;
const MOST_ATTRIBUTES = 200;
const MOST_TEXT = 20_000;
const MOST_VALUE = 1000;

function* dotted(value: unknown, path: string): Generator<[string, unknown]> {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (inner.length === 0 && path) yield [path, value];
  for (const [key, item] of inner) yield* dotted(item, path ? `${path}.${key}` : key);
}

function LeftOut({ of, shown }: { of: readonly unknown[]; shown: number }): Html | null {
  return of.length > shown ? (
    <p class="muted">
      {count(of.length - shown)} more are left out here. <code>getSpans</code> gives them all.
    </p>
  ) : null;
}

function Side({ span, side, title }: { span: FullSpan; side: "input" | "output"; title: string }): Html | null {
  const messages = messagesOf(span, side);
  const text = span[side];
  if (!messages && !text) return null;
  return (
    <details open>
      <summary>{title}</summary>
      {messages ? (
        <div class="stack">
          <LeftOut of={messages} shown={MOST_ITEMS} />
          {messages.slice(-MOST_ITEMS).map(({ role, text }) => (
            <div class={`message ${role === "user" ? "accent" : role === "assistant" ? "violet" : "plain"}`}>
              <strong>{cut(role, 100)}</strong>
              <p>{cut(text, MOST_TEXT)}</p>
            </div>
          ))}
        </div>
      ) : (
        <Code text={cut(text ?? "", MOST_TEXT)} />
      )}
    </details>
  );
}

function Listing({
  title,
  items,
  most,
  open,
}: {
  title: string;
  items: readonly (readonly [string, unknown])[];
  most: number;
  open?: boolean;
}): Html | null {
  if (items.length === 0) return null;
  return (
    <details open={open}>
      <summary>
        {title} <span class="muted">{count(items.length)}</span>
      </summary>
      <dl class="pairs attributes">
        {items.slice(0, most).map(([name, value]) => (
          <div>
            <dt>{cut(name, 200)}</dt>
            <dd>{cut(asText(value), MOST_VALUE)}</dd>
          </div>
        ))}
      </dl>
      <LeftOut of={items} shown={most} />
    </details>
  );
}

export function SpanDetail({ span }: { span: FullSpan }): Html {
  const { input_tokens, output_tokens, cost_usd, model } = span;
  const annotations = span.annotations.map(
    ({ name, label, score, explanation }) =>
      [name, [label, score, explanation].filter((item) => item !== null && item !== undefined).join(" · ")] as const,
  );
  return (
    <section class="card stack" id="span" aria-label="The chosen span">
      <div class="row">
        <h2>{cut(span.name, 200)}</h2>
        <Badge tone={toneOf(span)}>{span.span_kind}</Badge>
      </div>
      {span.status_code === "ERROR" && (
        <Failure error={{ message: cut(span.status_message, MOST_TEXT) || "The span failed." }} />
      )}
      <Pairs
        of={{
          Started: `${moment(span.start_time)} UTC`,
          Latency: duration(span.latency_ms),
          Model: model && cut(model, 200),
          Tokens:
            (input_tokens ?? output_tokens) === null ? null : `${count(input_tokens)} in, ${count(output_tokens)} out`,
          Cost: cost_usd === null ? null : dollars(cost_usd),
          "Span id": <code>{span.span_id}</code>,
        }}
      />
      <Side span={span} side="input" title="Input" />
      <Side span={span} side="output" title="Output" />
      <Listing title="Annotations" items={annotations} most={MOST_ITEMS} open />
      <Listing title="Event fields" items={[...dotted(span.events, "")]} most={MOST_ATTRIBUTES} />
      <Listing title="Attributes" items={[...dotted(span.attributes, "")]} most={MOST_ATTRIBUTES} />
    </section>
  );
}
