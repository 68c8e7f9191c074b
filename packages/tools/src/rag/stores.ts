import { localCaller, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import { z } from "zod";

export const storeOutput = z.object({
  store_id: z.string(),
  name: z.string(),
  store_type: z.enum(["general", "compliance"]),
  sync_status: z.enum(["empty", "syncing", "ready", "failed"]).describe("Only a ready store can be searched"),
  file_count: z.int(),
  chunk_count: z.int(),
  created_at: z.string(),
});
export type RagStore = z.output<typeof storeOutput>;

const notReady = {
  empty: "It has no files: add one with uploadFile.",
  syncing: "A file is still being read: pollJob({job_id: file_id, wait_ms}) waits for it.",
  failed: "Every file failed: listFiles({store_id}) says why.",
};

/** Stores belong to no owner and no project, so every caller that reaches them sees them all. */
export function listStores(store: Store, id?: string): Promise<RagStore[]> {
  return store.state
    .selectFrom(store.relation("rag_stores", localCaller).as("s"))
    .select(["id as store_id", ...storeOutput.omit({ store_id: true }).keyof().options])
    .where((row) => row.and({ id }))
    .orderBy("created_at", "desc")
    .orderBy("id")
    .execute();
}

export async function findStore(store: Store, id: string): Promise<RagStore> {
  const [found] = await listStores(store, id);
  if (found) return found;
  throw new ToolError("not_found", `No RAG store has the id ${id}.`, "listRagStores() gives each one's store_id.");
}

export async function findReadyStore(store: Store, id: string): Promise<RagStore> {
  const found = await findStore(store, id);
  if (found.sync_status === "ready") return found;
  const message = `The RAG store "${found.name}" is not ready: its sync_status is ${found.sync_status}.`;
  throw new ToolError("conflict", message, notReady[found.sync_status]);
}
