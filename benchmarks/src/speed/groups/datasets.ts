import assert from "node:assert/strict";
import { join } from "node:path";
import { type Group, paced } from "../bench.ts";
import { growthOf } from "../growth.ts";
import { type Contender, race, timed } from "../race.ts";
import { openProduct } from "../surfaces.ts";

const add = (name: string, count: number): string => `
  await createDataset({ name: "${name}" });
  let added = 0;
  for (let from = 0; from < ${count}; from += 1000) {
    const examples = Array.from({ length: Math.min(1000, ${count} - from) }, (_, at) => ({
      input: { question: "What follows " + (from + at) + "?" },
      output: { answer: from + at + 1 },
    }));
    added += (await addDatasetExamples({ dataset_name: "${name}", examples })).added;
  }
  return added;`;

const read = (name: string): string => `
  let sum = 0;
  let cursor;
  do {
    const page = await getDatasetExamples({ dataset_name: "${name}", limit: 1000, cursor });
    for (const { output } of page.examples) sum += output.answer;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return sum;`;

export const datasets: Group = async (bench) => {
  await using product = await openProduct(bench.home, join(bench.home, "store.db"));
  const sizes = { small: Math.min(...bench.examples), large: Math.max(...bench.examples) };
  const latest = new Map<number, string>();
  const adding = (count: number): Contender =>
    timed(
      () => {
        const name = crypto.randomUUID();
        latest.set(count, name);
        return product.via.HTTP(add(name, count));
      },
      (added) => assert.equal(added, count),
    );
  const reading = (count: number): Contender =>
    timed(
      () => product.via.HTTP(read(latest.get(count) ?? "")),
      (sum) => assert.equal(sum, (count * (count + 1)) / 2),
    );
  const pace = paced(bench, 5, 8000);
  const added = await race({ small: adding(sizes.small), large: adding(sizes.large) }, pace);
  const got = await race({ small: reading(sizes.small), large: reading(sizes.large) }, pace);
  return {
    comparisons: [
      growthOf("Adding", "examples", sizes, added, true),
      growthOf("Reading", "examples", sizes, got, true),
    ],
  };
};
