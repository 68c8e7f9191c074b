import { defineTool } from "@spangate/core";
import { z } from "zod";
import type { EvaluationContext } from "./context.ts";

const modelOutput = z.object({
  id: z.string(),
  display_name: z.string(),
  min_tier: z.literal("free").describe("There are no tiers"),
  cost_per_1k_input: z.number().nullable().describe("USD"),
  cost_per_1k_output: z.number().nullable(),
  capabilities: z.array(z.enum(["chat", "embedding"])),
  status: z.enum(["available", "unpriced"]).describe("An unpriced model is refused until the config gives its price"),
});

export const listModels = defineTool({
  name: "listModels",
  summary: "List the LLMs that comparisons, evaluations and benchmarks can call, by provider, with prices.",
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ providers: z.record(z.string(), z.array(modelOutput)), notes: z.array(z.string()) }),
  async run(_, { models }: EvaluationContext) {
    const { providers, notes } = await models.list();
    const shown = providers.map(({ name, models: listed }) => [
      name,
      listed.map(({ id, name: display_name, kind, per1k }) => ({
        id,
        display_name,
        min_tier: "free",
        cost_per_1k_input: per1k?.input ?? null,
        cost_per_1k_output: per1k?.output ?? null,
        capabilities: [kind],
        status: per1k ? "available" : "unpriced",
      })),
    ]);
    return { providers: Object.fromEntries(shown), notes };
  },
});
