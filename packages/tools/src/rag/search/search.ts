import { ToolError } from "@spangate/core";
import type { CallScope } from "@spangate/models";
import { z } from "zod";
import type { Retrieve } from "../../evaluations/context.ts";
import type { RagServices } from "../context.ts";
import { embeddingModelOf } from "../embedding.ts";
import { findReadyStore, type RagStore } from "../stores.ts";
import { rankByWords } from "./full-text.ts";
import { openDistances, rankByVector } from "./vectors.ts";

export const searchOutput = z.object({
  results: z.array(
    z.object({
      chunk_id: z.int(),
      file_id: z.string(),
      file_name: z.string(),
      sha256: z.string().nullable().describe("Of the file"),
      position: z.int(),
      heading: z.string().nullable(),
      page: z.int().nullable(),
      text: z.string(),
      score: z.number().describe("From its ranks; 1 is first in every ranking"),
    }),
  ),
  ranking: z.enum(["full_text", "hybrid"]),
  notes: z.array(z.string()).describe("Why vectors were not used, if a model is configured"),
});

interface Question {
  readonly query: string;
  readonly limit: number;
  readonly maySpend: boolean;
}

/** Reciprocal rank fusion's usual constant, and how far down each ranking it looks. */
const RANK_OFFSET = 60;
const FUSED_DEPTH = 50;
/** Within the input of every embedding model in common use. */
const MOST_EMBEDDED_LENGTH = 2000;
const INJECTED_CHUNKS = 5;

/** The nearest chunks, or why vectors cannot be used. Those of different models are never compared. */
async function rankByMeaning(
  services: RagServices,
  storeId: string,
  { query, limit, maySpend }: Question,
  scope: CallScope,
): Promise<number[] | string> {
  const { store, models } = services;
  if (!maySpend) return "Embedding the query costs money, and this caller may only read.";
  const distances = await openDistances(store);
  if (typeof distances === "string") return distances;
  const model = embeddingModelOf(services);
  const kinds = await store.state
    .selectFrom("rag_files")
    .select(["embedding_model", "dimensions"])
    .distinct()
    .where((file) => file.and({ store_id: storeId, ingest_status: "ready" }))
    .execute();
  if (kinds.some(({ embedding_model, dimensions }) => embedding_model !== model || dimensions === null)) {
    return `Some files have no vectors from ${model}. reindexRagStore({store_id}) makes them.`;
  }
  const texts = [query.slice(0, MOST_EMBEDDED_LENGTH).toWellFormed()];
  const vectors = await models.embed({ texts, key: "query" }, scope).catch((error: unknown) => {
    if (!(error instanceof ToolError) || scope.signal.aborted) throw error;
    return `The query was not embedded. ${error.message}`;
  });
  if (typeof vectors === "string") return vectors;
  const [vector = []] = vectors;
  if (kinds.some(({ dimensions }) => dimensions !== vector.length)) {
    return `${model} now gives vectors of another size. reindexRagStore({store_id, all: true}) replaces the old ones.`;
  }
  return rankByVector(store, distances, { storeId, vector, most: Math.max(limit, FUSED_DEPTH) });
}

function fuse(rankings: readonly (readonly number[])[]): [id: number, score: number][] {
  const scores = new Map<number, number>();
  for (const ranking of rankings) {
    for (const [rank, id] of ranking.entries()) {
      scores.set(id, (scores.get(id) ?? 0) + RANK_OFFSET / (RANK_OFFSET + rank) / rankings.length);
    }
  }
  return [...scores].sort(([, a], [, b]) => b - a);
}

export async function search(
  services: RagServices,
  { store_id, chunk_count }: RagStore,
  question: Question,
  scope: CallScope,
): Promise<z.output<typeof searchOutput>> {
  const { store, models } = services;
  const byMeaning = models.embeddingModel && (await rankByMeaning(services, store_id, question, scope));
  const isHybrid = Array.isArray(byMeaning);
  const depth = Math.max(question.limit, isHybrid ? FUSED_DEPTH : 0);
  const byWords = await rankByWords(store, { id: store_id, chunk_count }, question.query, depth);
  const best = fuse(isHybrid ? [byWords, byMeaning] : [byWords]).slice(0, question.limit);
  const ids = best.map(([id]) => id);
  const rows = await store.state
    .selectFrom("rag_chunks as c")
    .innerJoin("rag_files as f", "f.id", "c.file_id")
    .select(["c.id as chunk_id", "c.file_id", "f.name as file_name", "f.sha256"])
    .select(["c.position", "c.heading", "c.page", "c.text"])
    .where(({ ref }) => store.stateBackend.isAnyOf(ref("c.id"), ids))
    .where("f.ingest_status", "=", "ready")
    .execute();
  return {
    results: best.flatMap(([id, score]) =>
      rows.filter(({ chunk_id }) => chunk_id === id).map((row) => ({ ...row, score: Number(score.toFixed(4)) })),
    ),
    ranking: isHybrid ? "hybrid" : "full_text",
    notes: typeof byMeaning === "string" ? [`Ranked by words alone. ${byMeaning}`] : [],
  };
}

/** What `store_id` adds to a comparison, an evaluation or a suite's run. */
export function createRetriever(services: RagServices): Retrieve {
  return async ({ store_id, query }, scope) => {
    const found = await findReadyStore(services.store, store_id);
    if (query === undefined) return [];
    const question = { query, limit: INJECTED_CHUNKS, maySpend: true };
    const { results, ranking, notes } = await search(services, found, question, scope);
    return results.map(({ sha256, text, ...place }) => ({
      text: `From ${[place.file_name, place.heading, place.page && `page ${place.page}`].filter(Boolean).join(", ")}:\n${text}`,
      record: { ...place, ranking, notes, ...(found.store_type === "compliance" && { sha256, text }) },
    }));
  };
}
