import { setImmediate as yieldTurn } from "node:timers/promises";
import { ToolError } from "@spangate/core";
import type { JobKind, RunningJob, StateDb } from "@spangate/models";
import { type Database, insertMany, type Updateable } from "@spangate/store";
import pLimit from "p-limit";
import type { RagServices } from "./context.ts";
import { embedFile, type Reindexing, reindex } from "./embedding.ts";
import { CHUNKS_IN_A_TURN, failFile, findFile, removeChunks } from "./files.ts";
import { readApart } from "./reading/read-apart.ts";
import { openDistances } from "./search/vectors.ts";

type FileJob = RunningJob<{ readonly charset: string }>;

const FILES_READ_AT_ONCE = 2;

/** Changes a file that is still wanted, and in a transaction keeps it from being deleted meanwhile. */
async function advance(db: StateDb, id: string, change: Updateable<Database["rag_files"]> = {}): Promise<void> {
  const file = await db
    .updateTable("rag_files")
    .set({ ingest_status: "processing", ...change })
    .where("id", "=", id)
    .where("ingest_status", "in", ["pending", "processing"])
    .returning("id")
    .executeTakeFirst();
  if (!file) throw new ToolError("cancelled", "The file was deleted, or its job cancelled, before it was read.");
}

async function storeChunks({ store, limits }: RagServices, { id, input, signal }: FileJob): Promise<number> {
  await store.withoutDiskWait((transaction) => advance(transaction, id));
  const { content, format, store_id } = await store.state
    .selectFrom("rag_uploads")
    .innerJoin("rag_files", "id", "file_id")
    .select(["content", "format", "store_id"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow(() => new ToolError("cancelled", "The file was deleted."));
  const chunks = await readApart({ ...input, bytes: content, format, mostBytes: limits.fileBytes }, limits, signal);
  for (let start = 0; start < chunks.length; start += CHUNKS_IN_A_TURN) {
    const rows = chunks
      .slice(start, start + CHUNKS_IN_A_TURN)
      .map((chunk, index) => ({ ...chunk, store_id, file_id: id, position: start + index }));
    await store.withoutDiskWait(async (transaction) => {
      await advance(transaction, id);
      await insertMany(transaction, "rag_chunks", rows, (insert) => insert.onConflict((row) => row.doNothing()));
    });
    await yieldTurn();
    signal.throwIfAborted();
  }
  return chunks.length;
}

/** The kinds of job that the RAG tools submit. A file has the id of the job that reads it. */
export function ragJobs(services: RagServices): JobKind[] {
  const { store, models } = services;
  const inTurn = pLimit(FILES_READ_AT_ONCE);

  async function ingest(job: FileJob): Promise<unknown> {
    if ((await findFile(store.state, job.id)).ingest_status !== "ready") {
      const chunk_count = await inTurn(() => storeChunks(services, job));
      // Vectors that no search could use are not worth paying for.
      if (models.embeddingModel && typeof (await openDistances(store)) !== "string") {
        await embedFile(services, job.id, job).catch(async (error: unknown) => {
          // `failFile` would delete them all in one turn.
          if (!job.signal.aborted) await removeChunks(store, job.id);
          throw error;
        });
      }
      await store.state.transaction().execute(async (transaction) => {
        await advance(transaction, job.id, { ingest_status: "ready", chunk_count });
        await transaction.deleteFrom("rag_uploads").where("file_id", "=", job.id).execute();
      });
    }
    return findFile(store.state, job.id);
  }

  return [
    { name: "file", run: ingest, failed: failFile },
    { name: "reindex", run: (job: RunningJob<Reindexing>) => reindex(services, job) },
  ];
}
