import { range, sum } from "d3-array";
import type { Visit } from "../visit.ts";
import { iso, type Period } from "./period.ts";

/** Latency and cost are null where nothing gives them. */
export interface Measures {
  readonly traces: number;
  readonly p50: number | null;
  readonly p95: number | null;
  readonly errors: number;
  readonly tokens: number | null;
  readonly cost: number | null;
  /** Spans that used tokens at no known price, which `cost` therefore lacks. */
  readonly unpriced: number;
}

export interface Activity {
  readonly total: Measures;
  readonly steps: readonly (Measures & { readonly at: number })[];
}

type Row = Partial<Measures> & { readonly bucket?: string };

const nothing: Measures = { traces: 0, p50: null, p95: null, errors: 0, tokens: null, cost: null, unpriced: 0 };

const latencies = "count(*) AS traces, percentile(latency_ms, 50) AS p50, percentile(latency_ms, 95) AS p95";
const usage = `sum(coalesce(input_tokens, 0) + coalesce(output_tokens, 0)) AS tokens, sum(cost_usd) AS cost, count(*) - count(cost_usd) AS unpriced`;
const inPeriod = "start_time >= ? AND start_time < ?";
const traces = `traces WHERE project_rowid = (SELECT id FROM projects WHERE name = ?) AND ${inPeriod}`;
const spans = `spans WHERE project = ? AND ${inPeriod}`;

export async function readActivity(
  { app, call }: Visit,
  project: string,
  { from, to, stepMs }: Period,
): Promise<Activity> {
  const ask = async (sql: string): Promise<Row[]> =>
    (await call<{ rows: Row[] }>("executeSql", { sql, params: [project, iso(from), iso(to)] })).rows;
  const byStep = (measures: string, source: string): Promise<Row[]> =>
    ask(`SELECT time_bucket('${stepMs / 1000} seconds', start_time) AS bucket, ${measures} FROM ${source} GROUP BY 1`);

  const [used, [overall], ...others] = await Promise.all([
    app.store.attached ? [] : byStep(usage, `${spans} AND coalesce(cost_usd, input_tokens, output_tokens) IS NOT NULL`),
    ask(`SELECT ${latencies} FROM ${traces}`),
    byStep(latencies, traces),
    byStep("count(*) AS errors", `${spans} AND status_code = 'ERROR'`),
  ]);
  const rowsAt = Map.groupBy([used, ...others].flat(), ({ bucket = "" }) => Date.parse(bucket));
  const steps = range(from, to, stepMs).map((at): Activity["steps"][number] =>
    Object.assign({ at, ...nothing }, ...(rowsAt.get(at) ?? [])),
  );
  const added = (name: keyof Measures): number => sum(steps, (step) => step[name]);
  const ifKnown = (name: keyof Measures): number | null =>
    steps.some((step) => step[name] !== null) ? added(name) : null;
  return {
    steps,
    total: {
      ...nothing,
      ...overall,
      errors: added("errors"),
      unpriced: added("unpriced"),
      tokens: ifKnown("tokens"),
      cost: ifKnown("cost"),
    },
  };
}
