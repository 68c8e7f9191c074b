import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../questions/arithmetic.ts";

/** Does the work once, throws if the answer is wrong, and gives the milliseconds that the work alone took. */
export type Contender = () => Promise<number>;

export interface Pace {
  /** The most rounds that are timed. */
  readonly rounds: number;
  /** No new round starts after this long. A fifth as long again goes to warming up. */
  readonly budgetMs: number;
  /** Idle time before each turn, so that what one contender does after its answer is not charged to the next. */
  readonly pauseMs?: number;
}

export const quantile = (samples: readonly number[], rank: number): number =>
  percentile([...samples], rank) ?? Number.NaN;

export function timed<Answer>(work: () => Promise<Answer>, check: (answer: Answer) => void): Contender {
  return async () => {
    const since = performance.now();
    const answer = await work();
    const elapsed = performance.now() - since;
    check(answer);
    return elapsed;
  };
}

async function play(contenders: readonly Contender[], { rounds, budgetMs, pauseMs }: Pace): Promise<number[][]> {
  const lanes = contenders.map((contender) => ({ contender, samples: [] as number[] }));
  const deadline = performance.now() + budgetMs;
  for (let round = 0; round === 0 || (round < rounds && performance.now() < deadline); round++) {
    // Each round starts one further on, so that nobody is always first.
    const first = round % lanes.length;
    for (const { contender, samples } of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      if (pauseMs) await sleep(pauseMs);
      samples.push(await contender());
    }
  }
  return lanes.map(({ samples }) => samples);
}

/** The median time of each contender, taking turns, after at least one round that is not counted. */
export async function race<Name extends string>(
  contenders: Readonly<Record<Name, Contender>>,
  pace: Pace,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Contender>(contenders);
  const all = entries.map(([, contender]) => contender);
  await play(all, { rounds: Math.ceil(pace.rounds / 2), budgetMs: pace.budgetMs / 5 });
  const samples = await play(all, pace);
  return Object.fromEntries(entries.map(([name], at) => [name, quantile(samples[at] ?? [], 50)])) as Record<
    Name,
    number
  >;
}
