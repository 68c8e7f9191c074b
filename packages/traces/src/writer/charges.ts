import { insertMany, sql, type Time } from "@spangate/store";
import { sumOfKnown, type Usage } from "../normalise/usage.ts";
import { type Cost, costOf } from "../prices/cost.ts";
import type { Price, PriceList } from "../prices/price-list.ts";
import { type Standing, shareOf } from "./roll-up.ts";
import type { Writing } from "./writing.ts";

/** Usage that stands on a span, and what it cost. */
export interface Charge {
  readonly usage: Usage;
  readonly price: Price | undefined;
  readonly cost: Cost;
  readonly start: Time;
}

export interface SpanCharge {
  readonly spanRowid: number;
  readonly traceRowid: number;
  readonly charge: Charge;
}

interface Call {
  readonly usage: Usage | undefined;
  readonly model: string | null;
  readonly provider: string | null;
  readonly start: Time;
}

export function chargeOf(
  { usage, model, provider, start }: Call,
  standing: Standing,
  prices: PriceList,
): Charge | undefined {
  const share = shareOf(standing);
  if (!usage || share === "none") return undefined;
  if (share === "tokens")
    return { usage, price: undefined, cost: costOf({ ...usage, cost: undefined }, undefined), start };
  const price =
    model === null ? undefined : prices({ model, provider, at: new Date(start.iso), inputTokens: usage.input });
  return { usage, price, cost: costOf(usage, price?.rates), start };
}

export type UsageColumns = Record<
  | "llm_token_count_prompt"
  | "llm_token_count_completion"
  | "input_tokens"
  | "output_tokens"
  | "cached_tokens"
  | "cost_usd",
  number | null
>;

export function usageColumns(charge: Charge | undefined): UsageColumns {
  const input = charge?.usage.input ?? null;
  const output = charge?.usage.output ?? null;
  return {
    llm_token_count_prompt: input,
    llm_token_count_completion: output,
    input_tokens: input,
    output_tokens: output,
    cached_tokens: charge?.usage.cacheRead ?? null,
    cost_usd: charge?.cost.total ?? null,
  };
}

const modelKey = (provider: string, name: string): string => `${provider} ${name}`;

async function modelRowids({ db, backend }: Writing, charges: readonly SpanCharge[]): Promise<Map<string, number>> {
  const wanted = new Map<string, Price>();
  for (const {
    charge: { price },
  } of charges)
    if (price) wanted.set(modelKey(price.provider, price.model), price);
  if (wanted.size === 0) return new Map();
  const found = await db
    .selectFrom("generative_models")
    .select(["id", "name", "provider"])
    .where(
      backend.isAnyOf(
        sql.ref("name"),
        Array.from(wanted.values(), (price) => price.model),
      ),
    )
    .execute();
  for (const { provider, name } of found) wanted.delete(modelKey(provider, name));
  const rows = Array.from(wanted.values(), ({ model, provider, builtIn }) => ({
    name: model,
    provider,
    name_pattern: model,
    is_built_in: builtIn,
  }));
  const made = await insertMany(db, "generative_models", rows, (insert) =>
    insert.returning(["id", "name", "provider"]),
  );
  return new Map([...found, ...made].map(({ id, name, provider }) => [modelKey(provider, name), id]));
}

/** Fills Phoenix's cost tables. */
export async function saveCharges(writing: Writing, charges: readonly SpanCharge[]): Promise<void> {
  const models = await modelRowids(writing, charges);
  const costs = charges.map(({ spanRowid, traceRowid, charge: { usage, price, cost, start } }) => ({
    span_rowid: spanRowid,
    trace_rowid: traceRowid,
    model_id: (price && models.get(modelKey(price.provider, price.model))) ?? null,
    span_start_time: start,
    total_cost: cost.total ?? null,
    total_tokens: sumOfKnown(usage.input, usage.output) ?? null,
    prompt_cost: cost.input ?? null,
    prompt_tokens: usage.input ?? null,
    completion_cost: cost.output ?? null,
    completion_tokens: usage.output ?? null,
  }));
  const saved = await insertMany(writing.db, "span_costs", costs, (insert) => insert.returning(["id", "span_rowid"]));
  const costRowids = new Map(saved.map((row) => [row.span_rowid, row.id]));
  const details = charges.flatMap(({ spanRowid, charge }) =>
    charge.cost.details.map(({ tokenType, isPrompt, tokens, cost }) => ({
      span_cost_id: costRowids.get(spanRowid) as number,
      token_type: tokenType,
      is_prompt: isPrompt,
      tokens,
      cost: cost ?? null,
      cost_per_token: cost === undefined || tokens === 0 ? null : cost / tokens,
    })),
  );
  await insertMany(writing.db, "span_cost_details", details);
}
