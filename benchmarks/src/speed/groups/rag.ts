import assert from "node:assert/strict";
import { join } from "node:path";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { type Bench, type Group, paced } from "../bench.ts";
import { type Comparison, counted } from "../findings.ts";
import { growthOf } from "../growth.ts";
import { type Contender, race, timed } from "../race.ts";
import { embeddingModel, fillRagStore, questionOn } from "../rag-corpus.ts";
import { openProduct } from "../surfaces.ts";

async function searches(bench: Bench, ranking: string, work: string, config?: object): Promise<Comparison> {
  await using product = await openProduct(bench.home, join(bench.home, `${ranking}.db`), config);
  async function searching(chunks: number): Promise<Contender> {
    const store_id = await fillRagStore(product, chunks);
    const wanted = Math.floor(chunks / 2);
    return timed(
      () => product.call<{ ranking: string }>("searchRagStore", { store_id, query: questionOn(wanted), limit: 5 }),
      (found) => {
        assert.equal(found.ranking, ranking);
        assert.match(JSON.stringify(found), new RegExp(`part${wanted}\\b`));
      },
    );
  }
  const sizes = { small: Math.min(...bench.chunks), large: Math.max(...bench.chunks) };
  const contenders = { small: await searching(sizes.small), large: await searching(sizes.large) };
  return growthOf(work, "chunks", sizes, await race(contenders, paced(bench, 50, 3000)));
}

export const rag: Group = async (bench) => {
  await using provider = await startModelServer();
  const providers = { local: localProvider(provider, { embeddingModel }) };
  return {
    comparisons: [
      await searches(bench, "full_text", "RAG search by words in"),
      await searches(bench, "hybrid", "RAG search by words and mock vectors in", { providers }),
    ],
  };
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
