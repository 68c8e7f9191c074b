import { sumOfKnown, type Tokens, type Usage } from "../normalise/usage.ts";
import type { Rates } from "./price-list.ts";

export interface CostDetail {
  readonly tokenType: string;
  readonly isPrompt: boolean;
  readonly tokens: number;
  readonly cost: number | undefined;
}

/** USD. An amount that is not known is undefined, never 0. */
export interface Cost {
  readonly total: number | undefined;
  readonly input: number | undefined;
  readonly output: number | undefined;
  readonly details: readonly CostDetail[];
}

type Part = readonly [count: keyof Tokens, tokenType: string];

const partsOf: Record<"input" | "output", readonly Part[]> = {
  input: [
    ["cacheRead", "cache_read"],
    ["cacheWrite", "cache_write"],
    ["inputAudio", "audio"],
  ],
  output: [
    ["reasoning", "reasoning"],
    ["outputAudio", "audio"],
  ],
};

/** Each token is in one detail: its part's, or else the plain `input` or `output`. */
function detailsOf(side: "input" | "output", usage: Tokens, rates: Rates | undefined): CostDetail[] {
  let left = usage[side];
  if (left === undefined) return [];
  const details: CostDetail[] = [];
  for (const [count, tokenType] of [...partsOf[side], [side, side] as const]) {
    const stated = usage[count];
    if (stated === undefined) continue;
    const tokens = Math.min(stated, left);
    left -= tokens;
    details.push({ tokenType, isPrompt: side === "input", tokens, cost: rates && tokens * rates[count] });
  }
  return details;
}

const sumOf = (details: readonly CostDetail[]): number | undefined =>
  details.reduce<number | undefined>((sum, { cost }) => sumOfKnown(sum, cost), undefined);

/** What a call cost. A cost that the call states itself wins over the rates. */
export function costOf(usage: Usage, rates: Rates | undefined): Cost {
  const prompt = detailsOf("input", usage, rates);
  const completion = detailsOf("output", usage, rates);
  const details = [...prompt, ...completion];
  const input = sumOf(prompt);
  const output = sumOf(completion);
  const listed = sumOfKnown(input, output);
  if (usage.cost === undefined) {
    return { total: rates && (listed ?? 0) + rates.request, input, output, details };
  }
  // The rates then only say how the stated cost is shared out, so that the parts still add up to it.
  const share = (part: number | undefined): number | undefined =>
    listed && part !== undefined ? (part / listed) * (usage.cost ?? 0) : undefined;
  const stated = { input: usage.inputCost ?? share(input), output: usage.outputCost ?? share(output) };
  return {
    total: usage.cost,
    ...stated,
    details: [...sharedOut(prompt, stated.input), ...sharedOut(completion, stated.output)],
  };
}

function sharedOut(details: readonly CostDetail[], amount: number | undefined): CostDetail[] {
  const byCost = Boolean(sumOf(details));
  const weight = (detail: CostDetail): number => (byCost ? (detail.cost ?? 0) : detail.tokens);
  const whole = details.reduce((sum, detail) => sum + weight(detail), 0) || 1;
  return details.map((detail) => ({ ...detail, cost: amount && (amount * weight(detail)) / whole }));
}
