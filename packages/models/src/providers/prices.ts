import { costOf, type PriceList, type Rates, type Tokens } from "@spangate/traces";
import type { ProviderType } from "./config.ts";
import type { Provider } from "./provider.ts";

/** `input` includes the tokens that were read from or written to a cache. */
export interface Usage extends Pick<Tokens, "cacheRead" | "cacheWrite"> {
  readonly input: number;
  readonly output: number;
}

export interface Price {
  /** USD for 1,000 tokens of a short prompt. */
  readonly per1k: { readonly input: number; readonly output: number };
  /** USD. */
  cost(usage: Usage): number;
}

/** Each vendor's name in the price table, and which of the models there are its own chat models. */
const vendors: Partial<Record<ProviderType, { readonly id: string; readonly family: RegExp }>> = {
  openai: { id: "openai", family: /^(?:gpt-(?!3|oss)|o\d)[^:]*$/ },
  anthropic: { id: "anthropic", family: /^claude-[a-z]+-\d/ },
  google: { id: "google", family: /^gemini-[2-9]/ },
  xai: { id: "x-ai", family: /^grok-/ },
};

const NOT_CHAT = /audio|realtime|live|voice|tts|transcribe|image|vision|search|\.ft-/;

/** Drops the noise that products of decimal fractions leave, which would tip a cost over an equal threshold. */
const tidy = (usd: number): number => Number(usd.toPrecision(12));

/** The provider's own entry wins over the config's `prices`, and that over the table. Only its vendor charges a table's price. */
export async function priceOf(
  provider: Provider,
  id: string,
  priceList: () => Promise<PriceList>,
): Promise<Price | undefined> {
  const entry = [...provider.models, { ...provider.embeddingModel, cost_per_1k_output: 0 }].find(
    (own) => own.id === id,
  );
  if (entry?.cost_per_1k_input !== undefined) {
    const rates = flatRates(entry.cost_per_1k_input / 1000, (entry.cost_per_1k_output ?? 0) / 1000);
    return priceAt(rates, () => rates);
  }
  const list = await priceList();
  const vendor = vendors[provider.type]?.id;
  const call = { model: id, provider: vendor ?? provider.name };
  const listed = list(call);
  if (!listed || (listed.builtIn && listed.provider !== vendor)) return undefined;
  return priceAt(listed.rates, (inputTokens) => list({ ...call, inputTokens })?.rates ?? listed.rates);
}

function flatRates(input: number, output: number): Rates {
  const parts = { cacheRead: input, cacheWrite: input, inputAudio: input, outputAudio: output, reasoning: output };
  return { input, output, ...parts, request: 0 };
}

function priceAt(base: Rates, ratesFor: (inputTokens: number) => Rates): Price {
  return {
    per1k: { input: tidy(base.input * 1000), output: tidy(base.output * 1000) },
    cost: (usage) => tidy(costOf(usage, ratesFor(usage.input)).total ?? 0),
  };
}

/** The vendor's chat models in the price table. */
export async function vendorModels({ type }: Provider): Promise<{ id: string; name: string }[]> {
  const vendor = vendors[type];
  if (!vendor) return [];
  const { findProvider } = await import("@pydantic/genai-prices");
  return (findProvider({ providerId: vendor.id })?.models ?? [])
    .filter(({ id, deprecated }) => !deprecated && vendor.family.test(id) && !NOT_CHAT.test(id))
    .map(({ id, name }) => ({ id, name: name ?? id }));
}
