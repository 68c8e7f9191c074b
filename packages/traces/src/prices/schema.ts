import { z } from "zod";

const usd = z.number().nonnegative();

/** The `prices` section of the config: USD by model name, where `*` matches any text. These win over the built-in list. */
export const pricesSchema = z.record(
  z.string().min(1),
  z.strictObject({
    cost_per_1k_input: usd,
    cost_per_1k_output: usd.default(0),
    cost_per_1k_cache_read: usd.optional().describe("Defaults to the input price"),
    cost_per_1k_cache_write: usd.optional().describe("Defaults to the input price"),
  }),
);

export type PriceConfig = z.output<typeof pricesSchema>;
