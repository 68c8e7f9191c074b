import assert from "node:assert/strict";
import { join } from "node:path";
import { type Group, paced } from "../bench.ts";
import { counted } from "../findings.ts";
import { growthOf } from "../growth.ts";
import { type Contender, race, timed } from "../race.ts";
import { fillRagStore, questionOn } from "../rag-corpus.ts";
import { openProduct } from "../surfaces.ts";

export const rag: Group = async (bench) => {
  await using product = await openProduct(bench.home, join(bench.home, "store.db"));
  async function searching(chunks: number): Promise<Contender> {
    const store_id = await fillRagStore(product, chunks);
    const wanted = Math.floor(chunks / 2);
    return timed(
      () => product.call<{ results: object[] }>("searchRagStore", { store_id, query: questionOn(wanted), limit: 5 }),
      ({ results }) => assert.match(JSON.stringify(results), new RegExp(`part${wanted}\\b`)),
    );
  }
  const sizes = { small: Math.min(...bench.chunks), large: Math.max(...bench.chunks) };
  const searches = { small: await searching(sizes.small), large: await searching(sizes.large) };
  return { comparisons: [growthOf("Searching", "chunks", sizes, await race(searches, paced(bench, 50, 4000)))] };
};

export const artifacts: Group = async (bench) => {
  await using product = await openProduct(bench.home, join(bench.home, "store.db"));
  const count = bench.artifacts;
  for (let from = 0; from < count; from += 500) {
    await product.via.HTTP(`
      for (let at = ${from}; at < ${Math.min(count, from + 500)}; at++)
        await uploadArtifact({ content: "<p>Synthetic report " + at + "</p>", title: "Report " + at });
      return 0;`);
  }
  const limit = Math.min(count, 50);
  const listing = (offset: number): Contender =>
    timed(
      () => product.call<{ title: string }[]>("listArtifacts", { limit, offset }),
      (page) => assert.deepEqual([page.length, page[0]?.title], [limit, `Report ${count - 1 - offset}`]),
    );
  const times = await race({ ours: listing(count - limit), theirs: listing(0) }, paced(bench, 100, 3000));
  const work = `listArtifacts, the last page of ${counted(count)}`;
  return { comparisons: [{ work, beside: "the first page", ...times, unit: "ms", measure: "share" }] };
};
