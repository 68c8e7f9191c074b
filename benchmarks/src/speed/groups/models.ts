import assert from "node:assert/strict";
import { join } from "node:path";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { type Group, paced } from "../bench.ts";
import { type Contender, race, timed } from "../race.ts";
import { openProduct } from "../surfaces.ts";

const delaysMs: Readonly<Record<string, number>> = { a: 100, b: 200, c: 300, d: 400 };

export const models: Group = async (bench) => {
  await using provider = await startModelServer(({ model }) => ({ text: `from ${model}`, delayMs: delaysMs[model] }));
  const all = Object.keys(delaysMs);
  const local = localProvider(provider, {
    models: all.map((id) => ({ id, cost_per_1k_input: 0.001, cost_per_1k_output: 0.002 })),
  });
  await using product = await openProduct(bench.home, join(bench.home, "store.db"), { providers: { local } });
  const comparing = (ids: readonly string[]): Contender =>
    timed(
      () =>
        product.via.HTTP(`
          const { job_id } = await runComparison({ prompt: "Hello", models: { local: ${JSON.stringify(ids)} } });
          return (await pollJob({ job_id, wait_ms: 20000 })).result.results;`),
      (results) => {
        for (const id of ids) assert.match(JSON.stringify(results), new RegExp(`"from ${id}"`));
      },
    );
  const times = await race({ ours: comparing(all), theirs: comparing(all.slice(-1)) }, paced(bench, 7, 8000));
  const work = "Comparing four mock models that take 100 to 400 ms";
  return { comparisons: [{ work, beside: "the slowest alone", ...times, unit: "ms", measure: "share", atMost: 1.2 }] };
};
