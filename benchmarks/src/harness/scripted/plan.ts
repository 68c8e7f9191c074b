import { type Shown, shareThatFits } from "../loop.ts";
import type { Call } from "../modes.ts";

/** A scripted agent. It yields one turn's calls, and knows nothing of the data but the results that it gets back. */
export type Plan<Value> = Generator<readonly Call[], Value, readonly Shown[]>;

function* shown(name: string, input: object): Plan<Shown> {
  const [result] = (yield [{ name, input }]) as [Shown];
  return result;
}

function textOf(name: string, { text, isError }: Shown): string {
  if (isError) throw new Error(`${name} failed: ${text}`);
  return text;
}

export function* call(name: string, input: object): Plan<string> {
  return textOf(name, yield* shown(name, input));
}

type Values<Plans> = { [At in keyof Plans]: Plans[At] extends Plan<infer Value> ? Value : never };

/** Runs plans side by side, so that calls which do not depend on each other share a turn. */
export function* together<const Plans extends readonly Plan<unknown>[]>(plans: Plans): Plan<Values<Plans>> {
  let running = plans.map((plan) => ({ plan, step: plan.next() }));
  while (running.some(({ step }) => !step.done)) {
    const results = [...(yield running.flatMap(({ step }) => (step.done ? [] : step.value)))];
    running = running.map(({ plan, step }) => ({
      plan,
      step: step.done ? step : plan.next(results.splice(0, step.value.length)),
    }));
  }
  return running.map(({ step }) => step.value) as Values<Plans>;
}

/** The tools' own ceiling on `limit`. */
const MOST_ROWS = 1000;
/** Rows differ in size, and a page that is refused costs a turn. */
const FILL = 0.95;

export interface Listing {
  readonly tool: string;
  readonly input: object;
  /** The key of the rows in a page. */
  readonly key: string;
  /** A guess at how many rows fit in a page. Later pages are sized by the earlier ones. */
  readonly firstLimit: number;
  /** Stops after this many rows. */
  readonly most?: number;
}

/** Reads a list in the largest pages that the client shows. */
export function* pages<Item>({ tool, input, key, firstLimit, most = Number.POSITIVE_INFINITY }: Listing): Plan<Item[]> {
  const items: Item[] = [];
  let fitting = firstLimit;
  let cursor: string | undefined;
  while (items.length < most) {
    const limit = Math.max(1, Math.min(Math.floor(fitting), MOST_ROWS, most - items.length));
    const result = yield* shown(tool, { ...input, limit, cursor });
    if (result.fits !== undefined && limit > 1) {
      // A short last page says little about its rows' size, so the next try is also at most half as long.
      fitting = limit * Math.min(result.fits * FILL, 0.5);
      continue;
    }
    const page = JSON.parse(textOf(tool, result));
    items.push(...page[key]);
    if (page.nextCursor === null) break;
    cursor = page.nextCursor;
    fitting = limit * shareThatFits(result.text, result.tokens) * FILL;
  }
  return items;
}
