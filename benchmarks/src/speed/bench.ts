import type { Findings } from "./findings.ts";
import type { Pace } from "./race.ts";

export interface Sizes {
  /** Of the stores that are read. The first is also the small store, and the last the one that the questions go to. */
  readonly spans: readonly number[];
  readonly postgresSpans: number;
  /** Sent in each round of ingest. */
  readonly ingestSpans: number;
  readonly examples: readonly number[];
  readonly chunks: readonly number[];
  readonly artifacts: number;
  /** Scales every number of rounds and every time budget. */
  readonly effort: number;
}

export const fullSizes: Sizes = {
  spans: [3624, 100_000, 1_000_000],
  postgresSpans: 100_000,
  ingestSpans: 10_240,
  examples: [1000, 100_000],
  chunks: [1000, 100_000],
  artifacts: 10_000,
  effort: 1,
};

export const quickSizes: Sizes = {
  spans: [3624, 50_000],
  postgresSpans: 20_000,
  ingestSpans: 4096,
  examples: [1000, 10_000],
  chunks: [1000, 10_000],
  artifacts: 2000,
  effort: 0.3,
};

/** What every group of measurements is given. */
export interface Bench extends Sizes {
  readonly seed: number;
  /** Keeps generated stores and the peers between runs. */
  readonly cache: string;
  /** An empty folder, removed when the group ends. */
  readonly home: string;
}

export type Group = (bench: Bench) => Promise<Findings>;

export function paced({ effort }: Pick<Sizes, "effort">, rounds: number, budgetMs: number, pauseMs?: number): Pace {
  return { rounds: Math.ceil(rounds * effort), budgetMs: budgetMs * effort, pauseMs };
}
