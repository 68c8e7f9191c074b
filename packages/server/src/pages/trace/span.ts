export interface Usage {
  readonly input_tokens: number | null;
  readonly output_tokens: number | null;
  readonly cost_usd: number | null;
}

/** What the pages use of a span from `getSpans`. */
export interface Span extends Usage {
  readonly span_id: string;
  readonly parent_id: string | null;
  readonly project: string;
  readonly session_id: string | null;
  readonly name: string;
  readonly span_kind: string;
  readonly start_time: string;
  readonly latency_ms: number;
  readonly status_code: string;
  readonly status_message: string;
  readonly model: string | null;
}

export interface FullSpan extends Span {
  readonly input: string | null;
  readonly output: string | null;
  readonly attributes: Record<string, unknown>;
  readonly events: readonly unknown[];
  readonly annotations: readonly {
    name: string;
    label?: string | null;
    score?: number | null;
    explanation?: string | null;
  }[];
}

export function tokensOf({ input_tokens, output_tokens }: Usage): number | null {
  return input_tokens === null && output_tokens === null ? null : (input_tokens ?? 0) + (output_tokens ?? 0);
}

/** Each span with its depth, below its parent. One whose parent is absent, or in a cycle, stands as a root. */
export function inTreeOrder(spans: readonly Span[]): Map<Span, number> {
  const ids = new Set<string | null>(spans.map((span) => span.span_id));
  const children = Map.groupBy(spans, (span) => span.parent_id);
  const depths = new Map<Span, number>();
  function visit(span: Span, depth: number): void {
    if (depths.has(span)) return;
    depths.set(span, depth);
    for (const child of children.get(span.span_id) ?? []) visit(child, depth + 1);
  }
  for (const span of [...spans.filter(({ parent_id }) => !ids.has(parent_id)), ...spans]) visit(span, 0);
  return depths;
}
