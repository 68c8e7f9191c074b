import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { costOf, loadPrices, pricesSchema } from "../index.ts";

const listed = await loadPrices();
const at = new Date("2026-01-15T09:00:00Z");

test.each([
  ["claude-sonnet-4-5", "anthropic", 130_213, at],
  ["claude-sonnet-4-5", "anthropic", 250_000, at],
  ["gpt-4o-2024-08-06", "openai", 130_213, at],
  ["deepseek-chat", "deepseek", 130_213, at],
  ["deepseek-chat", "deepseek", 130_213, new Date("2026-01-15T20:00:00Z")],
  ["o3", "openai", 130_213, new Date("2025-05-01")],
  ["sonar", "perplexity", 130_213, at],
])("%s of %s with %i input tokens at %s costs what the price list says", (model, provider, input, timestamp) => {
  const cost = costOf(
    { input, output: 70, cacheRead: 128_955, cacheWrite: 1253 },
    listed({ model, provider, at: timestamp, inputTokens: input }).rates,
  );
  const usage = { input_tokens: input, output_tokens: 70, cache_read_tokens: 128_955, cache_write_tokens: 1253 };
  expect(cost.total).toBeCloseTo(calcPrice(usage, model, { providerId: provider, timestamp }).total_price, 10);
  expect(cost.details.find((detail) => detail.tokenType === "input").tokens).toBe(input - 130_208);
});

test.each([
  ["gpt-4o", "openai.responses", "openai"],
  ["gpt-4.1-mini", "gcp.vertex.agent", "openai"],
  ["openai/gpt-4o", null, "openai"],
  ["bedrock/us.anthropic.claude-sonnet-4-20250514-v1:0", null, "aws"],
  ["us.anthropic.claude-sonnet-4-20250514-v1:0", "strands-agents", "aws"],
  ["deepseek/deepseek-chat", "openai", "deepseek"],
  ["deepseek-chat", "ollama", undefined],
  ["my-fine-tune", "openai", undefined],
])("%s from %s has the price of %s", (model, provider, expected) => {
  expect(listed({ model, provider })?.provider).toBe(expected);
});

test("the config's prices win, the most exact pattern first", async () => {
  const own = await loadPrices(
    pricesSchema.parse({
      "gpt-*": { cost_per_1k_input: 1 },
      "gpt-4o": { cost_per_1k_input: 2, cost_per_1k_cache_read: 0.5 },
      "ollama/*": { cost_per_1k_input: 0 },
    }),
  );
  const cost = (model, provider?) => costOf({ input: 2000, cacheRead: 1000 }, own({ model, provider })?.rates).total;
  expect([cost("gpt-4o"), cost("gpt-4o-mini"), cost("llama3", "ollama"), cost("unheard-of")]).toEqual([
    2.5,
    2,
    0,
    undefined,
  ]);
});

test("a stated cost wins over the list, and its parts add up to it", () => {
  const cost = costOf({ input: 1000, output: 100, cacheRead: 400, cost: 7 }, listed({ model: "gpt-4o" }).rates);
  expect(cost.total).toBe(7);
  expect(cost.input + cost.output).toBeCloseTo(7, 10);
  expect(cost.details.reduce((sum, detail) => sum + detail.cost, 0)).toBeCloseTo(7, 10);
  expect(costOf({ input: 10, cost: 0 }, undefined).total).toBe(0);
});
