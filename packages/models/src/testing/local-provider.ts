import type { z } from "zod";
import type { providerSchema } from "../providers/config.ts";
import type { ModelServer } from "./model-server.ts";

export type ProviderEntry = z.input<typeof providerSchema>;

/** A config entry for the server, with the models `small` and `large`. */
export function localProvider(server: ModelServer, overrides?: ProviderEntry): ProviderEntry {
  return {
    type: "openai-compatible",
    baseUrl: server.baseUrl,
    models: [
      { id: "small", cost_per_1k_input: 0.001, cost_per_1k_output: 0.002 },
      { id: "large", cost_per_1k_input: 0.01, cost_per_1k_output: 0.02 },
    ],
    ...overrides,
  };
}
