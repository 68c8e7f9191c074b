import type { EmbeddingModelV4, LanguageModelV4 } from "@ai-sdk/provider";
import { didYouMean, type Environment, ToolError } from "@spangate/core";
import { loadPrices, type PriceConfig, type PriceList } from "@spangate/traces";
import pLimit from "p-limit";
import type { ProvidersConfig } from "./config.ts";
import type { ModelRef } from "./model-ref.ts";
import { type Price, priceOf, vendorModels } from "./prices.ts";
import { HOW_TO_ADD_PROVIDER, type Provider, resolveProviders } from "./provider.ts";
import { loadSdk } from "./sdk.ts";

const NO_PROVIDER = `No model provider is set up. ${HOW_TO_ADD_PROVIDER}`;

/** A model that can be called: its provider is usable here, and its price is known. */
export interface Model extends Price {
  readonly id: string;
  readonly provider: Provider;
  /** Runs the work once the provider has a free place. */
  inTurn<Value>(work: () => Promise<Value>): Promise<Value>;
  languageModel(): Promise<LanguageModelV4>;
  embeddingModel(): Promise<EmbeddingModelV4>;
}

export interface ListedModel {
  readonly id: string;
  readonly name: string;
  readonly kind: "chat" | "embedding";
  readonly per1k: Price["per1k"] | undefined;
}

export interface Providers {
  /** Those that are usable in this process. */
  readonly providerNames: readonly string[];
  readonly embeddingModel: ModelRef | undefined;
  /** Throws an error that names the fix when the model cannot be called. */
  find(ref: ModelRef): Promise<Model>;
  /** The notes say why a provider is missing. */
  list(): Promise<{ providers: { name: string; models: ListedModel[] }[]; notes: string[] }>;
}

export function openProviders(config: ProvidersConfig, env: Environment, prices?: PriceConfig): Providers {
  let loading: Promise<PriceList> | undefined;
  const priceList = (): Promise<PriceList> => (loading ??= loadPrices(prices));
  const resolved = resolveProviders(config, env);
  const usable = [...resolved.values()].flatMap((provider) =>
    provider instanceof ToolError ? [] : [{ provider, inTurn: pLimit(provider.concurrency) }],
  );
  const providerNames = usable.map(({ provider }) => provider.name);
  const [embeddingModel] = Object.entries(config).flatMap(([provider, entry]) =>
    entry.embeddingModel ? [{ provider, model: entry.embeddingModel.id }] : [],
  );

  function missingProvider(name: string): ToolError {
    const problem = resolved.get(name);
    if (problem instanceof ToolError) return problem;
    if (usable.length === 0) return new ToolError("not_found", NO_PROVIDER);
    return new ToolError(
      "not_found",
      `There is no provider ${name} here, only ${providerNames.join(", ")}.`,
      didYouMean(name, providerNames) + HOW_TO_ADD_PROVIDER,
    );
  }

  return {
    providerNames,
    embeddingModel,
    async find({ provider: name, model: id }) {
      const entry = usable.find(({ provider }) => provider.name === name);
      if (!entry) throw missingProvider(name);
      const { provider } = entry;
      const price = await priceOf(provider, id, priceList);
      if (!price) {
        const others = (await modelsOf(provider, priceList)).flatMap((model) => (model.per1k ? [model.id] : []));
        throw new ToolError(
          "not_found",
          `No price is known for ${name}:${id}, so its calls could not be held to limits.dailySpendUsd.`,
          `${didYouMean(id, others)}Pick one from listModels(), or give its cost_per_1k_input and cost_per_1k_output (0 if it is free) under providers.${name} in the config.`,
        );
      }
      return {
        ...entry,
        ...price,
        id,
        languageModel: async () => (await loadSdk(provider)).languageModel(id),
        embeddingModel: async () => (await loadSdk(provider)).embeddingModel(id),
      };
    },
    async list() {
      const problems = [...resolved.values()].filter((provider) => provider instanceof ToolError);
      const notes = problems.map(({ message, hint = "" }) => `${message} ${hint}`.trim());
      return {
        providers: await Promise.all(
          usable.map(async ({ provider }) => ({ name: provider.name, models: await modelsOf(provider, priceList) })),
        ),
        notes: resolved.size === 0 ? [NO_PROVIDER] : notes,
      };
    },
  };
}

async function modelsOf(provider: Provider, priceList: () => Promise<PriceList>): Promise<ListedModel[]> {
  const configured = provider.models.map(({ id, display_name }) => ({ id, name: display_name ?? id }));
  const chat = configured.length > 0 ? configured : await vendorModels(provider);
  const embedding = provider.embeddingModel?.id;
  const models = [
    ...chat.map((model) => ({ ...model, kind: "chat" as const })),
    ...(embedding ? [{ id: embedding, name: embedding, kind: "embedding" as const }] : []),
  ];
  return Promise.all(
    models.map(async (model) => ({ ...model, per1k: (await priceOf(provider, model.id, priceList))?.per1k })),
  );
}
