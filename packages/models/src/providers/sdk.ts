import type { ProviderV4, SharedV4ProviderOptions } from "@ai-sdk/provider";
import { ToolError } from "@spangate/core";
import type { Provider } from "./provider.ts";

export type Sdk = Pick<ProviderV4, "languageModel" | "embeddingModel">;

function boundedFetch({ name, maxReplyBytes }: Provider): typeof fetch {
  return async (input, init) => {
    // A redirect would carry a key in any header but Authorization to an address that nobody configured.
    const response = await fetch(input, { ...init, redirect: "manual" });
    if (!response.body) return response;
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes > maxReplyBytes) {
          const message = `${name} sent a reply of more than ${maxReplyBytes} bytes (providers.${name}.maxReplyBytes).`;
          throw new ToolError("limit", message);
        }
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}

/** Chat Completions takes `seed` and is what proxies speak, but these models exist only in the Responses API. */
const RESPONSES_ONLY = /-pro\b|codex|deep-research/;

/** The Responses API keeps each prompt and answer at the vendor unless it is told not to. */
export function optionsFor({ type }: Provider, id: string): SharedV4ProviderOptions | undefined {
  return type === "xai" || (type === "openai" && RESPONSES_ONLY.test(id)) ? { [type]: { store: false } } : undefined;
}

/** The address and key are always given, so that the SDK never falls back on this process's environment. */
export async function loadSdk(provider: Provider): Promise<Sdk> {
  const { name, type, baseUrl, apiKey, headers } = provider;
  const settings = { baseURL: baseUrl, apiKey, headers, fetch: boundedFetch(provider) };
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
