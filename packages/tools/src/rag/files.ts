import { hash } from "node:crypto";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { type ErrorBody, ToolError } from "@spangate/core";
import type { StateDb } from "@spangate/models";
import { type Store, time } from "@spangate/store";
import { z } from "zod";
import type { RagContext } from "./context.ts";
import { embeddingProviders } from "./embedding.ts";
import { type Format, formats } from "./reading/document.ts";
import { findStore } from "./stores.ts";

export const fileOutput = z.object({
  file_id: z.string(),
  store_id: z.string(),
  name: z.string(),
  format: z.enum(formats),
  size_bytes: z.int().nullable(),
  sha256: z.string().nullable(),
  ingest_status: z.enum(["pending", "processing", "ready", "failed"]),
  error: z.string().nullable().describe("Why it failed"),
  chunk_count: z.int(),
  embedding_model: z.string().nullable(),
  created_at: z.string(),
});
export type RagFile = z.output<typeof fileOutput>;

export interface Upload {
  readonly store_id: string;
  readonly name: string;
  readonly format: Format;
  readonly charset: string;
  readonly bytes: Uint8Array;
}

/** SQLite works on the server's own thread, so other requests get a turn after this many chunks. */
export const CHUNKS_IN_A_TURN = 250;

const extensions = {
  markdown: /\.(md|mdx|markdown)$/i,
  html: /\.x?html?$/i,
  pdf: /\.pdf$/i,
  text: /\.(txt|text|rst|adoc)$/i,
};

export function formatOfName(name: string): Format | undefined {
  return formats.find((format) => extensions[format].test(name));
}

export function listFileRecords(
  db: StateDb,
  where: { id?: string; store_id?: string; name?: string },
): Promise<RagFile[]> {
  return db
    .selectFrom("rag_files")
    .select(["id as file_id", ...fileOutput.omit({ file_id: true }).keyof().options])
    .where((row) => row.and(where))
    .orderBy("created_at", "desc")
    .orderBy("id")
    .execute();
}

export async function findFile(db: StateDb, id: string): Promise<RagFile> {
  const [file] = await listFileRecords(db, { id });
  if (file) return file;
  throw new ToolError("not_found", `No file has the id ${id}.`, "listFiles() gives each one's file_id.");
}

/** The same bytes under the same name are stored once, so a repeated request is harmless. */
export async function addFile(context: RagContext, { bytes, charset, ...upload }: Upload): Promise<RagFile> {
  const { store, jobs, caller, limits } = context;
  const { store_id, name, format } = upload;
  await findStore(store, store_id);
  const row = { ...upload, chunk_count: 0, created_by: caller.id, created_at: time() };
  if (bytes.length > limits.fileBytes) {
    const id = crypto.randomUUID();
    const error = `It is larger than ${limits.fileBytes} bytes (limits.fileBytes). Split it.`;
    await store.state
      .insertInto("rag_files")
      .values({ ...row, id, ingest_status: "failed", error })
      .execute();
    return findFile(store.state, id);
  }
  const sha256 = hash("sha256", bytes);
  const same = (await listFileRecords(store.state, { store_id, name })).find(
    (file) => file.sha256 === sha256 && file.format === format && file.ingest_status !== "failed",
  );
  if (same) return same;
  const job = { kind: "file", input: { charset }, caller, providers: await embeddingProviders(context) };
  const id = await jobs.submit(job, async (transaction, id) => {
    const file = { ...row, id, sha256, size_bytes: bytes.length, ingest_status: "pending" } as const;
    await transaction.insertInto("rag_files").values(file).execute();
    await transaction.insertInto("rag_uploads").values({ file_id: id, content: bytes }).execute();
  });
  return findFile(store.state, id);
}

async function markFailed(db: StateDb, id: string, error: string): Promise<void> {
  await db
    .updateTable("rag_files")
    .set({ ingest_status: "failed", error, chunk_count: 0, embedding_model: null, dimensions: null })
    .where("id", "=", id)
    .execute();
}

/** Keeps the reason, and nothing else of the file. */
export async function failFile(transaction: StateDb, id: string, { message, hint }: ErrorBody): Promise<void> {
  await markFailed(transaction, id, hint ? `${message} ${hint}` : message);
  await transaction.deleteFrom("rag_chunks").where("file_id", "=", id).execute();
  await transaction.deleteFrom("rag_uploads").where("file_id", "=", id).execute();
}

export async function removeChunks(store: Store, id: string): Promise<void> {
  const some = store.state.selectFrom("rag_chunks").select("id").where("file_id", "=", id).limit(CHUNKS_IN_A_TURN);
  for (let more = true; more; await yieldTurn()) {
    const { numDeletedRows } = await store.withoutDiskWait((transaction) =>
      transaction.deleteFrom("rag_chunks").where("id", "in", some).executeTakeFirstOrThrow(),
    );
    more = numDeletedRows >= CHUNKS_IN_A_TURN;
  }
}

/** Deletes a file with its chunks and vectors. It leaves search results at once, and stops being read if it is. */
export async function removeFile(store: Store, id: string): Promise<void> {
  await markFailed(store.state, id, "Its deletion has not finished. If that stays so, delete it again.");
  await removeChunks(store, id);
  await store.state.deleteFrom("rag_files").where("id", "=", id).execute();
}
