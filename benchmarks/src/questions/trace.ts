import type { GeneratedTrace, RawSpan } from "@spangate/traces";

/** What the questions need of a span. It is read from raw input here, by no code of the product's. */
export interface Span {
  readonly id: string;
  readonly parentId: string | null;
  readonly name: string;
  readonly kind: string;
  /** Microseconds since 1970. */
  readonly startUs: number;
  readonly ms: number;
  readonly failed: boolean;
  readonly model: string | null;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly usd: number;
}

export interface Label {
  readonly name: string;
  readonly label: string | null;
  readonly score: number | null;
}

export interface Trace {
  readonly session: string | null;
  readonly spans: readonly Span[];
  /** The annotations on its spans. */
  readonly labels: readonly Label[];
}

/** The vendors' list prices for the generator's models: USD for a million input, cached input and output tokens. */
const listPrices: Readonly<Record<string, readonly [number, number, number]>> = {
  "gpt-4o": [2.5, 1.25, 10],
  "gpt-4o-mini": [0.15, 0.075, 0.6],
  "claude-sonnet-4-5": [3, 0.3, 15],
  "gemini-2.5-flash": [0.3, 0.03, 2.5],
  "text-embedding-3-small": [0.02, 0.02, 0],
};

type Attributes = Readonly<Record<string, unknown>>;

const textAt = (attributes: Attributes, key: string): string | null => attributes[key]?.toString() ?? null;

/** The part of a span that OpenInference's attributes give. */
export function readAttributes(
  attributes: Attributes,
): Pick<Span, "kind" | "model" | "inputTokens" | "outputTokens" | "usd"> {
  const tokens = (key: string): number => Number(attributes[`llm.token_count.${key}`] ?? 0);
  const model = textAt(attributes, "llm.model_name") ?? textAt(attributes, "embedding.model_name");
  const [inputPrice, cachedPrice, outputPrice] = listPrices[model ?? ""] ?? [0, 0, 0];
  const [input, cached, output] = [tokens("prompt"), tokens("prompt_details.cache_read"), tokens("completion")];
  return {
    kind: textAt(attributes, "openinference.span.kind") ?? "UNKNOWN",
    model,
    inputTokens: input,
    outputTokens: output,
    usd: ((input - cached) * inputPrice + cached * cachedPrice + output * outputPrice) / 1e6,
  };
}

function readSpan(span: RawSpan): Span {
  return {
    id: span.spanId,
    parentId: span.parentId,
    name: span.name,
    startUs: Number(span.startNs / 1000n),
    ms: Number(span.endNs - span.startNs) / 1e6,
    failed: span.statusCode === "ERROR",
    ...readAttributes(span.attributes),
  };
}

export function readGenerated({ spans, annotations }: GeneratedTrace): Trace {
  return { session: textAt(spans[0]?.attributes ?? {}, "session.id"), spans: spans.map(readSpan), labels: annotations };
}
