import { z } from "zod";

const providerTypes = ["openai", "anthropic", "google", "xai", "openai-compatible"] as const;
export type ProviderType = (typeof providerTypes)[number];

/** The providers that an environment variable alone turns on, by the name that tools know them by. */
export const builtInTypes: ReadonlyMap<string, ProviderType> = new Map([
  ["openai", "openai"],
  ["anthropic", "anthropic"],
  ["google", "google"],
  ["grok", "xai"],
]);

const price = z.number().nonnegative();

const modelSchema = z
  .strictObject({
    id: z.string().min(1),
    display_name: z.string().optional(),
    cost_per_1k_input: price.optional().describe("USD; 0 for a model that is free"),
    cost_per_1k_output: price.optional(),
  })
  .refine(
    (model) => (model.cost_per_1k_input === undefined) === (model.cost_per_1k_output === undefined),
    "Give both cost_per_1k_input and cost_per_1k_output, or neither",
  );

export const baseUrlSchema = z
  .url({ protocol: /^https?$/, abort: true })
  .refine(
    (url) => !new URL(url).username && !new URL(url).password,
    "Put credentials in apiKey or headers, not the URL",
  );

export const providerSchema = z.strictObject({
  type: z.enum(providerTypes).optional().describe("Implied by the names openai, anthropic, google and grok"),
  baseUrl: baseUrlSchema.optional(),
  apiKey: z.string().optional(),
  apiKeyEnv: z.string().optional().describe("The environment variable that holds the key"),
  headers: z.record(z.string(), z.string()).default({}),
  models: z.array(modelSchema).default([]),
  embeddingModel: z
    .strictObject({ id: z.string().min(1), cost_per_1k_input: price.optional() })
    .optional()
    .describe("The model that embeds the text of RAG stores"),
  // Node's fetch gives up on a silent server after 300 s, whatever we ask for.
  timeoutMs: z.int().positive().max(300_000).default(120_000).describe("Time of one request"),
  maxReplyBytes: z
    .int()
    .positive()
    .default(32 * 1024 * 1024)
    .describe("Size of one reply, after inflating"),
  maxRetries: z.int().min(0).max(10).default(2),
  concurrency: z.int().positive().default(8).describe("Requests in flight from one process; the rest queue"),
});

export type ProviderConfig = z.output<typeof providerSchema>;

/** The `providers` section of the config. */
export const providersSchema = z
  .record(z.string().regex(/^[\w-]+$/, "A provider's name has only letters, digits, _ and -"), providerSchema)
  .superRefine((providers, context) => {
    let embeds = false;
    for (const [name, provider] of Object.entries(providers)) {
      const refuse = (key: string, message: string): void =>
        context.addIssue({ code: "custom", path: [name, key], message });
      const type = provider.type ?? builtInTypes.get(name);
      if (!type) refuse("type", `Give one of ${providerTypes.join(", ")}`);
      if (type === "openai-compatible" && !provider.baseUrl) refuse("baseUrl", "Give the server's address");
      if (!provider.embeddingModel) continue;
      if (type === "anthropic" || type === "xai") refuse("embeddingModel", `The type ${type} has no embeddings`);
      if (embeds) refuse("embeddingModel", "Only one provider may have an embedding model");
      embeds = true;
    }
  })
  .default({});

export type ProvidersConfig = z.output<typeof providersSchema>;
