import { ToolError } from "@spangate/core";
import type { CallScope, RunningJob } from "@spangate/models";
import { insertMany } from "@spangate/store";
import type { RagServices } from "./context.ts";
import { toStoredVector } from "./search/vectors.ts";

const BATCH = 96;

export function embeddingModelOf({ models: { embeddingModel } }: RagServices): string | undefined {
  return embeddingModel && `${embeddingModel.provider}:${embeddingModel.model}`;
}

/** The providers that a job which embeds must have. Throws if this process could not embed. */
export async function embeddingProviders({ models }: RagServices): Promise<string[]> {
  if (!models.embeddingModel) return [];
  await models.find(models.embeddingModel);
  return [models.embeddingModel.provider];
}

async function startOver(services: RagServices, fileId: string): Promise<void> {
  await services.store.state.transaction().execute(async (transaction) => {
    const labels = { embedding_model: embeddingModelOf(services), dimensions: null };
    await transaction.updateTable("rag_files").set(labels).where("id", "=", fileId).execute();
    const chunks = transaction.selectFrom("rag_chunks").select("id").where("file_id", "=", fileId);
    await transaction.deleteFrom("rag_vectors").where("chunk_id", "in", chunks).execute();
  });
}

/** Gives each of a file's chunks a vector from the configured model. Those that it has from that model are kept. */
export async function embedFile(
  services: RagServices,
  fileId: string,
  { id, caller, signal }: CallScope,
): Promise<void> {
  const { store, models } = services;
  const model = embeddingModelOf(services) ?? "";
  const file = await store.state.selectFrom("rag_files").selectAll().where("id", "=", fileId).executeTakeFirst();
  if (!file) return;
  if (file.embedding_model !== model) await startOver(services, fileId);
  const chunks = store.state
    .selectFrom("rag_chunks as c")
    .leftJoin("rag_vectors as v", "v.chunk_id", "c.id")
    .where("c.file_id", "=", fileId);
  const earlier = await chunks.select("v.embedding").where("v.chunk_id", "is not", null).limit(1).executeTakeFirst();
  let dimensions = earlier?.embedding?.split(",").length;
  for (let position = -1; ; ) {
    const batch = await chunks
      .select(["c.id", "c.position", "c.heading", "c.text"])
      .where("c.position", ">", position)
      .where("v.chunk_id", "is", null)
      .orderBy("c.position")
      .limit(BATCH)
      .execute();
    if (batch.length === 0) break;
    position = batch.at(-1)?.position ?? position;
    const texts = batch.map(({ heading, text }) => (heading ? `${heading}\n${text}` : text));
    // The stored vectors are the record of progress, so the job's steps would only hold each of them a second time.
    const vectors = await models.embed({ texts, key: fileId }, { id, caller, signal });
    dimensions ??= vectors[0]?.length;
    if (vectors[0]?.length !== dimensions) {
      await startOver(services, fileId);
      throw new ToolError(
        "upstream",
        `${model} changed the size of its vectors in the middle of ${file.name}.`,
        "Try again.",
      );
    }
    const rows = batch.map(({ id: chunk_id }, index) => ({
      chunk_id,
      store_id: file.store_id,
      ...toStoredVector(vectors[index] ?? []),
    }));
    const stillWanted = await store.withoutDiskWait(async (transaction) => {
      // The update locks the file's row against a deletion, and against a job that has another model.
      const held = await transaction
        .updateTable("rag_files")
        .set({ dimensions: null })
        .where((row) => row.and({ id: fileId, embedding_model: model }))
        .where("ingest_status", "<>", "failed")
        .returning("id")
        .executeTakeFirst();
      if (held)
        await insertMany(transaction, "rag_vectors", rows, (insert) => insert.onConflict((row) => row.doNothing()));
      return held;
    });
    if (!stillWanted) return;
  }
  await store.state
    .updateTable("rag_files")
    .set({ dimensions })
    .where((row) => row.and({ id: fileId, embedding_model: model }))
    .execute();
}

export interface Reindexing {
  readonly store_id: string;
  readonly all: boolean;
}

export async function reindex(services: RagServices, job: RunningJob<Reindexing>): Promise<unknown> {
  const { store_id, all } = job.input;
  const files = await services.store.state
    .selectFrom("rag_files")
    .select(["id", "embedding_model", "dimensions"])
    .where((file) => file.and({ store_id, ingest_status: "ready" }))
    .execute();
  const model = embeddingModelOf(services);
  const stale = files.filter((file) => all || file.embedding_model !== model || file.dimensions === null);
  if (all) {
    // Until every label is gone, a search would compare the old vectors of some files with the new ones of others.
    const unlabel = services.store.state.updateTable("rag_files").set({ embedding_model: null });
    const ofStore = unlabel.where((file) => file.and({ store_id, ingest_status: "ready" }));
    await job.step("unlabelled", async () => (await ofStore.execute()).length);
  }
  for (const { id } of stale) await embedFile(services, id, job);
  return { store_id, embedding_model: model, embedded_files: stale.length };
}
