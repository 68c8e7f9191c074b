import type { Row, Tally } from "./question.ts";
import type { Trace } from "./trace.ts";

export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: readonly number[]): number | null =>
  values.length === 0 ? null : sum(values) / values.length;

/** Continuous: between two ranks it interpolates. */
export function percentile(values: readonly number[], percent: number): number | null {
  const rank = ((values.length - 1) * percent) / 100;
  const [low, high] = Float64Array.from(values).sort().subarray(Math.floor(rank));
  return low === undefined ? null : low + ((high ?? low) - low) * (rank % 1);
}

export const WINDOW_MS = 600_000;

export const windowOf = (ms: number): string => new Date(ms - (ms % WINDOW_MS)).toISOString();

/** The five largest, with ties in the order of their keys. */
export const topFive = <Item>(
  items: readonly Item[],
  size: (item: Item) => number,
  key: (item: Item) => string,
): Item[] => items.toSorted((a, b) => size(b) - size(a) || compareText(key(a), key(b))).slice(0, 5);

/** Keeps only the numbers that `pick` takes from each trace, so a million spans need a few megabytes. */
export function overNumbers(pick: (trace: Trace) => number[], finish: (values: number[]) => Row): Tally {
  const values: number[] = [];
  return {
    add(trace) {
      for (const value of pick(trace)) values.push(value);
    },
    rows: () => [finish(values)],
  };
}

export interface Group<Key> {
  readonly key: Key;
  count: number;
  first: number;
  second: number;
}

export type Entry<Key> = readonly [key: Key, first?: number, second?: number];

/** Counts the entries of each key, and sums up to two amounts. */
export function overGroups<Key>(pick: (trace: Trace) => Entry<Key>[], finish: (groups: Group<Key>[]) => Row[]): Tally {
  const groups = new Map<Key, Group<Key>>();
  return {
    add(trace) {
      for (const [key, first = 0, second = 0] of pick(trace)) {
        const group = groups.get(key) ?? { key, count: 0, first: 0, second: 0 };
        groups.set(key, group);
        group.count++;
        group.first += first;
        group.second += second;
      }
    },
    rows: () => finish([...groups.values()]),
  };
}
