import type { ProviderV4 } from "@ai-sdk/provider";
import type { Provider } from "./provider.ts";

export type Sdk = Pick<ProviderV4, "languageModel" | "embeddingModel">;

/** A redirect would carry a key in any header but Authorization to an address that nobody configured. */
const fetchUnredirected: typeof fetch = (input, init) => fetch(input, { ...init, redirect: "manual" });

/** Chat Completions takes `seed` and is what proxies speak, but these models exist only in the Responses API. */
const RESPONSES_ONLY = /-pro\b|codex|deep-research/;

/** The address and key are always given, so that the SDK never falls back on this process's environment. */
export async function loadSdk({ name, type, baseUrl, apiKey, headers }: Provider): Promise<Sdk> {
  const settings = { baseURL: baseUrl, apiKey, headers, fetch: fetchUnredirected };
  switch (type) {
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(settings);
      return {
        languageModel: (id) => (RESPONSES_ONLY.test(id) ? openai.responses(id) : openai.chat(id)),
        embeddingModel: (id) => openai.embeddingModel(id),
      };
    }
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings);
    case "google":
      return (await import("@ai-sdk/google")).createGoogle(settings);
    case "xai":
      return (await import("@ai-sdk/xai")).createXai(settings);
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...settings,
        name,
        supportsStructuredOutputs: true,
      });
  }
}
