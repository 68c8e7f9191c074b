import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "@spangate/store/testing";
import { catchUp, openBare } from "../bare-inserts.ts";
import type { Bench, Group } from "../bench.ts";
import type { Comparison } from "../findings.ts";
import { firstQuestion } from "../first-question.ts";
import { otlpRequests, sendAll } from "../otlp-load.ts";
import { type Contender, quantile } from "../race.ts";
import { scratchCopy, smallStore } from "../stores.ts";
import { openProduct } from "../surfaces.ts";

/** The first only warms up. */
const roundsOf = ({ effort }: Bench): number => 1 + Math.ceil(5 * Math.sqrt(effort) + 0.01);

async function rates(bench: Bench, backend: string, db: string, bareDb: string): Promise<Comparison> {
  const { seed, ingestSpans: spans } = bench;
  await using product = await openProduct(bench.home, db);
  await using source = await openBare(db);
  await using target = await openBare(bareDb);
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 1; round <= roundsOf(bench); round++) {
    const requests = otlpRequests(seed + round, spans);
    const since = performance.now();
    await sendAll(product, requests);
    ours.push(performance.now() - since);
    theirs.push(await catchUp(source, target, requests.length));
    const [stored = []] = await target.read("select count(*), count(cost_usd), count(subtree_errors) from spans");
    const [all, priced = 0, totalled] = stored.map(Number);
    assert(all === round * spans && priced > 0 && totalled === all, `Spans, with costs, with totals: ${stored}`);
  }
  const rate = (times: number[]): number => (1000 * spans) / quantile(times.slice(1), 50);
  return {
    work: `Durable OTLP ingest on ${backend}, from request to commit`,
    ours: rate(ours),
    beside: "bare batched inserts of the same rows",
    theirs: rate(theirs),
    unit: "spans/s",
    measure: "share",
    atLeast: 1 / 3,
  };
}

async function sampleUntil(end: Promise<unknown>, contender: Contender): Promise<number[]> {
  const samples: number[] = [];
  let over = false;
  const ended = end.finally(() => {
    over = true;
  });
  const sample = async (): Promise<void> => {
    do samples.push(await sleep(2).then(contender));
    while (!over);
  };
  await Promise.all([ended, sample()]);
  return samples;
}

async function programsUnderLoad(bench: Bench): Promise<Comparison> {
  const store = await scratchCopy(await smallStore(bench), bench.home);
  await using product = await openProduct(bench.home, store.db);
  const ask = firstQuestion(product.server, store);
  const [busy, idle]: [number[][], number[][]] = [[], []];
  for (let round = 1; round <= roundsOf(bench); round++) {
    const requests = otlpRequests(bench.seed + round, bench.ingestSpans);
    idle.push(await sampleUntil(sleep(1000 * Math.sqrt(bench.effort)), ask));
    busy.push(await sampleUntil(sendAll(product, requests), ask));
  }
  const p95 = (rounds: number[][]): number => quantile(rounds.slice(1).flat(), 95);
  const work = "Programs' p95 during full-rate ingest";
  return { work, ours: p95(busy), beside: "idle p95", theirs: p95(idle), unit: "ms", measure: "share", atMost: 5 };
}

export const ingest: Group = async (bench) => ({
  comparisons: [
    await rates(bench, "SQLite", join(bench.home, "store.db"), join(bench.home, "bare.db")),
    await programsUnderLoad(bench),
  ],
});

export const postgresIngest: Group = async (bench) => {
  await using server = await startPostgres({ durable: true });
  return { comparisons: [await rates(bench, "PostgreSQL", server.url, `${server.url}?schema=bare`)] };
};
