import { max, min } from "d3-array";
import { duration } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Badge, Bar, type Tone } from "../parts/blocks.tsx";
import { inTreeOrder, type Span } from "./span.ts";

/** Deeper spans are indented no further, or their names would have no room. */
const MOST_INDENTS = 10;

const tones = new Map<string, Tone>([
  ["LLM", "violet"],
  ["TOOL", "teal"],
  ["RETRIEVER", "warn"],
  ["AGENT", "accent"],
]);

export const toneOf = (span: Span): Tone => tones.get(span.span_kind) ?? "plain";

/** `Date` drops the microseconds, which tell quick spans apart. */
const startOf = ({ start_time }: Span): number =>
  Date.parse(start_time) + Number(/\.\d{3}(\d{3})/.exec(start_time)?.[1] ?? 0) / 1000;

export function extentOf(spans: readonly Span[]): { start: number; length: number } {
  const start = min(spans, startOf) ?? 0;
  return { start, length: max(spans, (span) => startOf(span) - start + Math.max(span.latency_ms, 0)) ?? 0 };
}

export function Waterfall({
  spans,
  chosen,
  focus,
  hrefOf,
}: {
  spans: readonly Span[];
  chosen: string;
  /** Puts the keyboard back on the chosen span, after the page load that choosing it took. */
  focus: boolean;
  hrefOf(span: Span): string;
}): Html {
  const { start, length } = extentOf(spans);
  const whole = length || 1;
  return (
    <nav class="card waterfall" aria-label="Spans">
      <div class="muted">
        <span>Span</span>
        <span class="row spread">
          <span>0</span>
          <span>{duration(length)}</span>
        </span>
        <span class="number">Latency</span>
      </div>
      {[...inTreeOrder(spans)].map(([span, depth]) => {
        const failed = span.status_code === "ERROR";
        return (
          <a
            href={hrefOf(span)}
            autofocus={focus && span.span_id === chosen}
            aria-current={span.span_id === chosen ? "true" : undefined}
          >
            <span class="name">
              {Array.from({ length: Math.min(depth, MOST_INDENTS) }, () => (
                <i />
              ))}
              <span>{span.name.slice(0, 200)}</span>
              {failed ? (
                <Badge tone="bad">failed</Badge>
              ) : (
                <small class={toneOf(span)}>{span.span_kind.toLowerCase()}</small>
              )}
            </span>
            <Bar
              from={(startOf(span) - start) / whole}
              share={Math.max(span.latency_ms / whole, Number.MIN_VALUE)}
              tone={failed ? "bad" : toneOf(span)}
            />
            <span class="number muted">{duration(span.latency_ms)}</span>
          </a>
        );
      })}
    </nav>
  );
}
