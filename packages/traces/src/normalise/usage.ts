import type { Field } from "./conventions.ts";
import { asAmount, field, isSummary } from "./fields.ts";
import type { Nested } from "./nest.ts";

/** Token counts of one call. `input` and `output` include the parts that the other counts name. */
export interface Tokens {
  readonly input?: number;
  readonly output?: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
  readonly inputAudio?: number;
  readonly outputAudio?: number;
  readonly reasoning?: number;
}

/** What a span says that it used, which may repeat what the spans under it say. */
export interface Usage extends Tokens {
  readonly cost?: number;
  readonly inputCost?: number;
  readonly outputCost?: number;
}

export function usageOf(attributes: Nested): Usage | undefined {
  if (isSummary(attributes)) return undefined;
  const amount = (name: Field): number | undefined => field(attributes, name, asAmount);
  const count = (name: Field): number | undefined => {
    const value = amount(name);
    return value && Math.round(value);
  };
  const inputCost = amount("inputCost");
  const outputCost = amount("outputCost");
  const cost = amount("cost") ?? sumOfKnown(inputCost, outputCost);
  const total = count("totalTokens");
  const uncached = count("uncachedInputTokens");
  const stated = uncached ?? count("inputTokens");
  const statedOutput = count("outputTokens");
  if ((stated ?? statedOutput ?? total ?? cost) === undefined) return undefined;

  const cacheRead = count("cacheReadTokens");
  const cacheWrite = count("cacheWriteTokens");
  const reasoning = count("reasoningTokens");
  const cached = (cacheRead ?? 0) + (cacheWrite ?? 0);
  const input = stated ?? (total === undefined ? undefined : Math.max(0, total - (statedOutput ?? 0)));
  const unexplained = total === undefined ? 0 : total - (input ?? 0) - (statedOutput ?? 0);
  const output = statedOutput ?? (unexplained > cached ? unexplained : undefined);
  // The same keys are used by senders that count a part inside its whole and by those that count it apart.
  // A part is apart when it is larger than the whole, or is just what the total has beyond the two wholes.
  const cacheApart = uncached !== undefined || cached > (input ?? 0) || unexplained === cached;
  const reasoningApart = reasoning !== undefined && (reasoning > (output ?? 0) || unexplained === reasoning);
  return {
    input: cacheApart && cached > 0 ? (input ?? 0) + cached : input,
    output: reasoningApart && statedOutput !== undefined ? statedOutput + reasoning : output,
    cacheRead,
    cacheWrite,
    reasoning,
    inputAudio: count("inputAudioTokens"),
    outputAudio: count("outputAudioTokens"),
    cost,
    inputCost,
    outputCost,
  };
}

export function sumOfKnown(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : a + (b ?? 0);
}
