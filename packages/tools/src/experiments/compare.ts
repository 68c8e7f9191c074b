import { z } from "zod";

export const direction = z.enum(["MAXIMIZE", "MINIMIZE", "NONE"]);

export interface ScoredRun {
  readonly error: string | null;
  readonly latency_ms: number;
  readonly prompt_token_count: number | null;
  readonly completion_token_count: number | null;
  readonly annotations: readonly { name: string; score: number | null; label: string | null }[];
}

/** One example's runs in the two experiments. Neither list is empty. */
export interface RunPair<Run> {
  readonly base: readonly Run[];
  readonly compare: readonly Run[];
}

export interface Scoring {
  direction(name: string): z.output<typeof direction>;
  scoreOfLabel(name: string, label: string): number | undefined;
}

export const metricChange = z.object({
  name: z.string(),
  source: z.enum(["annotation", "run"]),
  direction,
  base: z.number().nullable().describe("Mean over the examples that both experiments measured"),
  compare: z.number().nullable(),
  change: z.number().nullable(),
  examples: z.int(),
  unpaired: z.int().describe("Examples that only one experiment measured"),
  better: z.int(),
  worse: z.int(),
});
type MetricChange = z.output<typeof metricChange>;

const measure = z.union([z.number(), z.string()]);
export const exampleChange = z.object({ name: z.string(), base: measure, compare: measure });
type ExampleChange = z.output<typeof exampleChange>;

export interface Comparison<Pair> {
  readonly metrics: MetricChange[];
  readonly better: Map<Pair, ExampleChange[]>;
  readonly worse: Map<Pair, ExampleChange[]>;
  /** Labels that changed and have no score to rank them by. */
  readonly relabelled: Map<Pair, ExampleChange[]>;
}

const RUN_METRICS: Readonly<Record<string, (run: ScoredRun) => number | null>> = {
  error_rate: (run) => (run.error === null ? 0 : 1),
  latency_ms: (run) => run.latency_ms,
  prompt_token_count: (run) => run.prompt_token_count,
  completion_token_count: (run) => run.completion_token_count,
};

const mean = (values: readonly number[]): number | null =>
  values.length > 0 ? values.reduce((sum, value) => sum + value, 0) / values.length : null;

/** The same scores added in another order differ in their last bits, which is no change. */
const difference = (base: number, compare: number): number =>
  Math.abs(compare - base) <= 1e-12 * Math.max(Math.abs(base), Math.abs(compare)) ? 0 : compare - base;

interface Measured<Pair> {
  readonly pair: Pair;
  readonly base: number | null;
  readonly compare: number | null;
}

/** Compares example by example, so that a mean never moves because one side skipped the hard ones. */
export function compareRuns<Pair extends RunPair<ScoredRun>>(
  pairs: readonly Pair[],
  scoring: Scoring,
): Comparison<Pair> {
  const result: Comparison<Pair> = { metrics: [], better: new Map(), worse: new Map(), relabelled: new Map() };
  const scores = new Map<string, Measured<Pair>[]>();
  for (const pair of pairs) {
    const base = judgements(pair.base, scoring);
    const compare = judgements(pair.compare, scoring);
    for (const name of new Set([...base.keys(), ...compare.keys()])) {
      const [before, after] = [base.get(name), compare.get(name)];
      const measured = { pair, base: before?.score ?? null, compare: after?.score ?? null };
      append(scores, name, measured);
      const ranked = measured.base !== null && measured.compare !== null;
      if (!ranked && before?.labels && after?.labels && before.labels !== after.labels) {
        append(result.relabelled, pair, { name, base: before.labels, compare: after.labels });
      }
    }
  }

  function addMetric(metric: Pick<MetricChange, "name" | "source" | "direction">, all: Measured<Pair>[]): void {
    const measured = all.filter(({ base, compare }) => base !== null || compare !== null);
    if (measured.length === 0) return;
    const paired = measured.flatMap(({ pair, base, compare }) =>
      base !== null && compare !== null ? [{ pair, base, compare }] : [],
    );
    // Time and tokens differ on almost every run, so they would list every example.
    const listsExamples = metric.source === "annotation" || metric.name === "error_rate";
    const counts = { better: 0, worse: 0 };
    for (const { pair, base, compare } of paired) {
      const gain = difference(base, compare) * { MAXIMIZE: 1, MINIMIZE: -1, NONE: 0 }[metric.direction];
      if (gain === 0) continue;
      const way = gain > 0 ? "better" : "worse";
      counts[way]++;
      if (listsExamples) append(result[way], pair, { name: metric.name, base, compare });
    }
    const base = mean(paired.map((values) => values.base));
    const compare = mean(paired.map((values) => values.compare));
    const change = base === null || compare === null ? null : difference(base, compare);
    const unpaired = measured.length - paired.length;
    result.metrics.push({ ...metric, base, compare, change, examples: paired.length, unpaired, ...counts });
  }

  for (const name of [...scores.keys()].sort()) {
    addMetric({ name, source: "annotation", direction: scoring.direction(name) }, scores.get(name) ?? []);
  }
  for (const [name, read] of Object.entries(RUN_METRICS)) {
    const meanOf = (runs: readonly ScoredRun[]): number | null => mean(runs.flatMap((run) => read(run) ?? []));
    addMetric(
      { name, source: "run", direction: "MINIMIZE" },
      pairs.map((pair) => ({ pair, base: meanOf(pair.base), compare: meanOf(pair.compare) })),
    );
  }
  return result;
}

/** Each annotation's mean score and its labels over one example's repetitions. */
function judgements(
  runs: readonly ScoredRun[],
  scoring: Scoring,
): Map<string, { score: number | null; labels: string }> {
  const byName = Map.groupBy(
    runs.flatMap((run) => run.annotations),
    (annotation) => annotation.name,
  );
  return new Map(
    Array.from(byName, ([name, annotations]) => {
      const scores = annotations.flatMap(
        ({ score, label }) => score ?? (label === null ? undefined : scoring.scoreOfLabel(name, label)) ?? [],
      );
      const labels = new Set(annotations.flatMap(({ label }) => label ?? []));
      return [name, { score: mean(scores), labels: [...labels].sort().join(", ") }];
    }),
  );
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
