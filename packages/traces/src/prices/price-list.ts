import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { PriceConfig } from "./schema.ts";

/** USD for one token of each type, and for the request itself. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  readonly inputAudio: number;
  readonly outputAudio: number;
  readonly reasoning: number;
  readonly request: number;
}

export interface Price {
  /** The list's own name for the model, or the config's pattern. */
  readonly model: string;
  readonly provider: string;
  readonly builtIn: boolean;
  readonly rates: Rates;
}

export interface PricedCall {
  readonly model: string;
  readonly provider?: string | null;
  /** Prices change by date and by time of day. The default is now. */
  readonly at?: Date;
  /** Some models cost more once the prompt passes a size. */
  readonly inputTokens?: number;
}

/** The price of a call, or undefined when its model is not known. */
export type PriceList = (call: PricedCall) => Price | undefined;

const MOST_REMEMBERED = 10_000;

/** These serve open models on the user's own machine, where no vendor's price applies. */
const SELF_HOSTED = /^(?:ollama|vllm|lm[-_ ]?studio|llama[-_.]?cpp|local)/i;

export async function loadPrices(config: PriceConfig = {}): Promise<PriceList> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const own = configuredPrices(config);
  const remembered = new Map<string, Price | PriceCalculation | undefined>();

  function find(model: string, provider: string): Price | PriceCalculation | undefined {
    const configured = own.find(({ matcher }) => matcher.test(model) || matcher.test(`${provider}/${model}`));
    if (configured) return configured.price;
    if (SELF_HOSTED.test(provider) || SELF_HOSTED.test(model)) return undefined;
    for (const [name, providerId] of spellings(model, provider)) {
      const listed = calcPrice({}, name, { providerId });
      if (listed) return { ...listed, model: { ...listed.model, name } };
    }
    return undefined;
  }

  return ({ model, provider, at, inputTokens = 0 }) => {
    const key = `${provider}\n${model}`;
    if (!remembered.has(key)) {
      if (remembered.size === MOST_REMEMBERED) remembered.clear();
      remembered.set(key, find(model, provider ?? ""));
    }
    const found = remembered.get(key);
    if (!found || "rates" in found) return found;
    const current = Array.isArray(found.model.prices)
      ? calcPrice({}, found.model.name ?? model, { providerId: found.provider.id, timestamp: at })
      : found;
    const rates = current && listedRates(current.model_price, inputTokens);
    return rates ? { model: found.model.id, provider: found.provider.id, builtIn: true, rates } : undefined;
  };
}

/** Routers write `provider/model`, and frameworks often put their own name where the provider's belongs. */
function spellings(model: string, provider: string): [model: string, provider: string | undefined][] {
  const [prefix, ...rest] = model.split("/");
  const bare = rest.at(-1) ?? model;
  const named = provider === "" ? [] : [provider, provider.split(".")[0]];
  const bedrock = /^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere)\./.test(bare) ? ["aws"] : [];
  return [
    ...named.map((id): [string, string | undefined] => [model, id]),
    ...(rest.length > 0 ? [[rest.join("/"), prefix] as [string, string | undefined]] : []),
    ...[...bedrock, undefined].map((id): [string, string | undefined] => [bare, id]),
  ];
}

function listedRates(prices: ModelPrice, inputTokens: number): Rates | undefined {
  const rate = (key: string, per = 1e6): number | undefined => {
    const price = prices[key];
    if (typeof price !== "object") return price === undefined ? undefined : price / per;
    return (price.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? price.base) / per;
  };
  // A model that is sold by the image or the second has no price that token counts can give. A free one lists none at all.
  if (rate("input_mtok") === undefined && Object.keys(prices).length > 0) return undefined;
  const input = rate("input_mtok") ?? 0;
  const output = rate("output_mtok") ?? 0;
  return {
    input,
    output,
    cacheRead: rate("cache_read_mtok") ?? input,
    cacheWrite: rate("cache_write_mtok") ?? input,
    inputAudio: rate("input_audio_mtok") ?? input,
    outputAudio: rate("output_audio_mtok") ?? output,
    reasoning: rate("output_reasoning_mtok") ?? output,
    request: rate("requests_kcount", 1000) ?? 0,
  };
}

/** The pattern with the most literal text comes first. */
function configuredPrices(config: PriceConfig): { matcher: RegExp; price: Price }[] {
  return Object.entries(config)
    .sort(([a], [b]) => b.replaceAll("*", "").length - a.replaceAll("*", "").length)
    .map(([pattern, per1k]) => {
      const input = per1k.cost_per_1k_input / 1000;
      const output = per1k.cost_per_1k_output / 1000;
      const rates = {
        input,
        output,
        cacheRead: (per1k.cost_per_1k_cache_read ?? per1k.cost_per_1k_input) / 1000,
        cacheWrite: (per1k.cost_per_1k_cache_write ?? per1k.cost_per_1k_input) / 1000,
        inputAudio: input,
        outputAudio: output,
        reasoning: output,
        request: 0,
      };
      return {
        matcher: new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "is"),
        price: { model: pattern, provider: "", builtIn: false, rates },
      };
    });
}
