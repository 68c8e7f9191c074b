import { defineTool, onlyReads, ToolError } from "@spangate/core";
import { time } from "@spangate/store";
import { z } from "zod";
import { limitInput, longText, pendingOutput } from "../evaluations/inputs.ts";
import { storedName } from "../records/storable.ts";
import type { RagContext } from "./context.ts";
import { embeddingProviders } from "./embedding.ts";
import { listFileRecords, removeFile } from "./files.ts";
import { search, searchOutput } from "./search/search.ts";
import { openDistances } from "./search/vectors.ts";
import { findReadyStore, findStore, listStores, storeOutput } from "./stores.ts";

const listRagStores = defineTool({
  name: "listRagStores",
  summary: "List the RAG stores, newest first, with their file count, chunk count and sync status.",
  effect: "read",
  input: z.strictObject({}),
  output: z.array(storeOutput),
  run: (_, { store }: RagContext) => listStores(store),
});

const createRagStore = defineTool({
  name: "createRagStore",
  summary:
    "Create an empty RAG store: documents to search, or to add to a prompt by store_id. Fill it with uploadFile.",
  effect: "write",
  input: z.strictObject({
    name: storedName,
    store_type: storeOutput.shape.store_type
      .default("general")
      .describe("With compliance, a run also keeps each chunk's text and its file's hash"),
  }),
  output: storeOutput,
  async run(input, { store, caller }: RagContext) {
    const id = crypto.randomUUID();
    await store.state
      .insertInto("rag_stores")
      .values({ ...input, id, created_by: caller.id, created_at: time() })
      .execute();
    return findStore(store, id);
  },
});

const getRagStore = defineTool({
  name: "getRagStore",
  summary: "Get a RAG store's settings and sync status.",
  effect: "read",
  input: z.strictObject({ store_id: storedName }),
  output: storeOutput,
  run: ({ store_id }, { store }: RagContext) => findStore(store, store_id),
});

const deleteRagStore = defineTool({
  name: "deleteRagStore",
  summary: "Delete a RAG store with all its files, chunks and vectors.",
  effect: "delete",
  input: z.strictObject({
    store_id: storedName,
    confirmed_name: z.string().optional().describe("The store's exact name; needed if a benchmark suite uses it"),
  }),
  output: z.object({ store_id: z.string(), deleted: z.literal(true), deleted_files: z.int() }),
  async run({ store_id, confirmed_name }, { store }: RagContext) {
    const { name } = await findStore(store, store_id);
    if (confirmed_name !== undefined && confirmed_name !== name) {
      throw new ToolError("invalid_input", "confirmed_name is not the store's exact name, so nothing was deleted.");
    }
    const suites = await store.state
      .selectFrom("benchmark_suites")
      .select("name")
      .where("store_id", "=", store_id)
      .execute();
    if (suites.length > 0 && confirmed_name === undefined) {
      throw new ToolError(
        "conflict",
        `These benchmark suites use the store, and would fail without it: ${suites.map((suite) => suite.name).join(", ")}.`,
        "To delete it all the same, give its exact name as confirmed_name.",
      );
    }
    const files = await listFileRecords(store.state, { store_id });
    for (const { file_id } of files) await removeFile(store, file_id);
    await store.state.deleteFrom("rag_stores").where("id", "=", store_id).execute();
    return { store_id, deleted: true as const, deleted_files: files.length };
  },
});

const searchRagStore = defineTool({
  name: "searchRagStore",
  summary: "Find the passages of a RAG store's documents that best answer a question.",
  effect: "read",
  input: z.strictObject({
    store_id: storedName,
    query: longText.describe("Plain language; nothing in it is an operator"),
    limit: limitInput(5, 100),
  }),
  output: searchOutput,
  async run({ store_id, ...question }, context: RagContext) {
    const found = await findReadyStore(context.store, store_id);
    return search(context, found, { ...question, maySpend: !onlyReads(context) }, context);
  },
});

const reindexRagStore = defineTool({
  name: "reindexRagStore",
  summary:
    "Embed a RAG store's files with the configured embedding model, after it was set or changed. Follow with pollJob.",
  effect: "spend",
  input: z.strictObject({
    store_id: storedName,
    all: z.boolean().default(false).describe("Also the files that have vectors from a model of this name"),
  }),
  output: pendingOutput,
  async run(input, context: RagContext) {
    const { store, jobs, caller } = context;
    await findStore(store, input.store_id);
    const providers = await embeddingProviders(context);
    if (providers.length === 0) {
      throw new ToolError(
        "conflict",
        "No embedding model is set up.",
        "Give a provider an embeddingModel in the config.",
      );
    }
    const distances = await openDistances(store);
    if (typeof distances === "string") throw new ToolError("conflict", distances);
    return { job_id: await jobs.submit({ kind: "reindex", input, caller, providers }), status: "pending" as const };
  },
});

export const storeTools = [listRagStores, createRagStore, getRagStore, deleteRagStore, searchRagStore, reindexRagStore];
