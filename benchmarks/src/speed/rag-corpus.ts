import assert from "node:assert/strict";
import type { Product } from "./surfaces.ts";

/** The mock provider's, which gives 64 numbers for a text. */
export const embeddingModel = { id: "words", cost_per_1k_input: 0 };

const CHUNKS_PER_FILE = 2000;
const topics = ["refund", "delivery", "warranty", "invoice", "battery", "password", "upgrade"];

/** Has words that every chunk shares, words that many share, and a word of its own. */
const section = (number: number): string =>
  `# Note ${number}\n\nThe ${topics[number % topics.length]} policy for part${number} applies in region${number % 97}. ` +
  `A customer who asks about it is answered within ${number % 30} days by team${number % 211}.\n`;

export const questionOn = (number: number): string =>
  `What is the ${topics[number % topics.length]} policy for part${number}?`;

/** Synthetic Markdown, in which each heading starts a chunk. */
export const sections = (from: number, count: number): string =>
  Array.from({ length: count }, (_, at) => section(from + at)).join("\n");

export async function finished<Result>(product: Product, { job_id }: { job_id: string }): Promise<Result> {
  const job = await product.call<{ status: string; result: Result }>("pollJob", { job_id, wait_ms: 25_000 });
  assert.equal(job.status, "complete", JSON.stringify(job));
  return job.result;
}

export async function fillRagStore(product: Product, chunks: number): Promise<string> {
  const { store_id } = await product.call<{ store_id: string }>("createRagStore", { name: crypto.randomUUID() });
  for (let from = 0; from < chunks; from += CHUNKS_PER_FILE) {
    const content = sections(from, Math.min(CHUNKS_PER_FILE, chunks - from));
    await finished(product, await product.call("uploadFile", { store_id, name: `notes-${from}.md`, content }));
  }
  assert.equal((await product.call<{ chunk_count: number }>("getRagStore", { store_id })).chunk_count, chunks);
  return store_id;
}
