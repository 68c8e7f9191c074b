import { defineTool } from "@spangate/core";
import { z } from "zod";
import { bytesOf, contentFields } from "../records/content.ts";
import { storedName, storedText } from "../records/storable.ts";
import type { RagContext } from "./context.ts";
import { addFile, fileOutput, findFile, formatOfName, listFileRecords, removeFile } from "./files.ts";
import { formats } from "./reading/document.ts";
import { findStore } from "./stores.ts";

const fileName = storedText.min(1).max(500);

function isCharset(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

const uploadFile = defineTool({
  name: "uploadFile",
  summary: "Add a text, Markdown, HTML or PDF file to a RAG store. It is read in the background: follow with pollJob.",
  effect: "write",
  input: z.strictObject({
    store_id: storedName,
    name: fileName.describe("e.g. guide.md"),
    ...contentFields,
    format: z.enum(formats).optional().describe("Default: by the name's extension, else text"),
    charset: z
      .string()
      .refine(isCharset, "Expected one such as windows-1252")
      .default("utf-8")
      .describe("Of base64 text"),
  }),
  output: fileOutput.extend({
    job_id: z.string().nullable().describe("Null for a file over the limit, which has failed already"),
  }),
  async run({ store_id, name, format, charset, ...content }, context: RagContext) {
    const file = await addFile(context, {
      store_id,
      name,
      format: format ?? formatOfName(name) ?? "text",
      charset: content.encoding === "text" ? "utf-8" : charset,
      bytes: bytesOf(content),
    });
    return { ...file, job_id: file.sha256 === null ? null : file.file_id };
  },
});

const listFiles = defineTool({
  name: "listFiles",
  summary: "List the files of the RAG stores, newest first, with their ingest status.",
  effect: "read",
  input: z.strictObject({ store_id: storedName.optional(), name: fileName.optional() }),
  output: z.array(fileOutput),
  async run({ store_id, name }, { store }: RagContext) {
    if (store_id) await findStore(store, store_id);
    return listFileRecords(store.state, { store_id, name });
  },
});

const deleteFile = defineTool({
  name: "deleteFile",
  summary: "Delete a file from its RAG store, with its chunks and vectors.",
  effect: "delete",
  input: z.strictObject({ file_id: storedName }),
  output: z.object({ file_id: z.string(), deleted: z.literal(true), deleted_chunks: z.int() }),
  async run({ file_id }, { store }: RagContext) {
    const { chunk_count } = await findFile(store.state, file_id);
    await removeFile(store, file_id);
    return { file_id, deleted: true as const, deleted_chunks: chunk_count };
  },
});

export const fileTools = [uploadFile, listFiles, deleteFile];
