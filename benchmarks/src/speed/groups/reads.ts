import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { generateTraces, type RawSpan } from "@spangate/traces";
import { type Bench, type Group, paced } from "../bench.ts";
import { counted } from "../findings.ts";
import { loadProject, otlpRequests, sendAll } from "../otlp-load.ts";
import { race, timed } from "../race.ts";
import { type CachedStore, cachedStore, subject } from "../stores.ts";
import { onEachSurface, openProduct, type Product, surfaceNames } from "../surfaces.ts";

/** A program, and the value that it must give, known without asking the product. */
type Read = readonly [work: string, code: string, value: unknown];

function readsOf({ answers, spans }: CachedStore, trace: readonly RawSpan[]): Read[] {
  const sum = (rows: typeof answers.kinds, kind: string): unknown => rows.find((row) => row.span_kind === kind)?.n;
  const modelCalls = sum(answers.kinds, "LLM");
  const inProject = `project = '${subject.project}'`;
  const total = (statement: string): string =>
    `return (await executeSql(${JSON.stringify(statement)})).rows.reduce((sum, row) => sum + row.n, 0);`;
  const page = (filter: object): string =>
    `return (await getSpans(${JSON.stringify({ project_identifier: subject.project, limit: 20, ...filter })})).spans.length;`;
  const traceId = trace[0]?.traceId;
  return [
    ["getTrace", `return (await getTrace({trace_id: "${traceId}"})).span_count;`, trace.length],
    ["getSpans, newest", page({}), 20],
    ["getSpans, failed tools", page({ span_kinds: ["TOOL"], status_codes: ["ERROR"], limit: 1 }), 1],
    ["getSpans, costliest", page({ sort: "cost_usd" }), 20],
    ["Text search, a common word", page({ search: "the" }), 20],
    ["Text search, a word in no span", page({ search: "xylophone" }), 0],
    ["JSON path, getSpans", page({ attributes: { "openinference.span.kind": "TOOL" } }), 20],
    [
      "JSON path, GROUP BY",
      total(
        `SELECT attributes ->> 'llm.model_name', count(*) AS n FROM spans WHERE ${inProject} AND span_kind = 'LLM' GROUP BY 1`,
      ),
      modelCalls,
    ],
    [
      "p95 by model",
      total(
        `SELECT model, percentile(latency_ms, 95), count(*) AS n FROM spans WHERE ${inProject} AND span_kind = 'LLM' GROUP BY 1`,
      ),
      modelCalls,
    ],
    [
      "Each span with its root, by a self-join",
      total(
        `SELECT count(*) AS n FROM spans a JOIN spans b ON a.trace_id = b.trace_id WHERE a.${inProject} AND b.${inProject} AND b.parent_id IS NULL`,
      ),
      spans,
    ],
    ["describeSqlSchema", 'return (await describeSqlSchema()).includes("latency_ms");', true],
  ];
}

/** Times adding the small store's worth of new spans, which are then deleted, so that the cached store stays as it was. */
async function timeImport(bench: Bench, product: Product): Promise<(string | number)[]> {
  const spans = Math.min(...bench.spans);
  const requests = otlpRequests(bench.seed + 1, spans);
  const file = join(bench.home, "spans.pb");
  await writeFile(file, Buffer.concat(requests));
  const remove = (): Promise<{ deleted_spans: number }> =>
    product.call("deleteProject", { project_identifier: loadProject });
  const adding = (add: () => Promise<unknown>) => async (): Promise<number> => {
    const since = performance.now();
    await add();
    const elapsed = performance.now() - since;
    assert.equal((await remove()).deleted_spans, spans);
    return elapsed;
  };
  const ways = { HTTP: adding(() => sendAll(product, requests)), CLI: adding(() => product.command("import", file)) };
  // Clears away what an interrupted run may have left.
  await sendAll(product, requests.slice(0, 1)).then(remove);
  const { HTTP, CLI } = await race(ways, paced(bench, 3, 6000));
  return [`Import ${counted(spans)} more`, "no such tool", HTTP, CLI];
}

export const reads: Group = async (bench) => {
  const rows: (string | number)[][] = [];
  for (const spans of bench.spans) {
    const store = await cachedStore(bench.cache, bench.seed, spans);
    const [trace] = generateTraces({ seed: bench.seed, spans });
    await using product = await openProduct(bench.home, store.db);
    for (const [work, code, value] of readsOf(store, trace?.spans ?? [])) {
      const ways = onEachSurface((name) =>
        timed(
          () => product.via[name](code),
          (given) => assert.equal(given, value, `${work} through ${name}`),
        ),
      );
      const times = await race(ways, paced(bench, 5, 2000));
      rows.push([counted(spans), work, ...surfaceNames.map((name) => times[name])]);
    }
    rows.push([counted(spans), ...(await timeImport(bench, product))]);
  }
  const title = "Reads and import as the store grows, in ms";
  return { details: [{ title, header: ["Spans", "Work", ...surfaceNames], rows }] };
};
