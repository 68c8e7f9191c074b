import { column, type SqlText, type Tables } from "../table.ts";

const { id, integer, text, time, bytes } = column;

const overFiles =
  (aggregate: string): SqlText =>
  (sql) =>
    `(select ${aggregate} from ${sql.table("rag_files")} f where f.store_id = t.id)`;

const syncStatus = overFiles(
  "case when count(*) = 0 then 'empty' " +
    "when count(case when f.ingest_status in ('pending', 'processing') then 1 end) > 0 then 'syncing' " +
    "when count(case when f.ingest_status = 'ready' then 1 end) > 0 then 'ready' else 'failed' end",
);

const rag = { area: "rag", origin: "state" } as const;

export const ragTables = {
  rag_stores: {
    ...rag,
    note: "A named set of files that searchRagStore searches.",
    columns: {
      id: text(),
      name: text(),
      store_type: text<"general" | "compliance">("general or compliance"),
      sync_status: text<"empty" | "syncing" | "ready" | "failed">("empty, syncing, ready or failed").computed(
        syncStatus,
      ),
      file_count: integer().computed(overFiles("count(*)")),
      chunk_count: integer().computed(overFiles("cast(coalesce(sum(f.chunk_count), 0) as bigint)")),
      created_by: text("the caller's id"),
      created_at: time(),
    },
  },
  rag_files: {
    ...rag,
    note: "A file of a RAG store.",
    columns: {
      id: text("also the id of the job that reads it"),
      store_id: text("rag_stores.id"),
      name: text(),
      format: text<"text" | "markdown" | "html" | "pdf">("text, markdown, html or pdf"),
      size_bytes: integer("null for a file over the limit").nullable(),
      sha256: text("hex").nullable(),
      ingest_status: text<"pending" | "processing" | "ready" | "failed">("pending, processing, ready or failed"),
      error: text("why it failed").nullable(),
      chunk_count: integer("0 until it is ready"),
      embedding_model: text("provider:model").nullable(),
      dimensions: integer("of its vectors; null until every chunk has one").nullable(),
      created_by: text("the caller's id"),
      created_at: time(),
    },
  },
  rag_chunks: {
    ...rag,
    note: "A passage of a file. Neighbours may overlap.",
    columns: {
      id: id(),
      store_id: text("rag_stores.id"),
      file_id: text("rag_files.id"),
      position: integer("0, 1, 2… within the file"),
      heading: text("the headings above it, joined by ' > '").nullable(),
      page: integer("in a PDF").nullable(),
      text: text(),
      words: text().hidden(),
    },
  },
  rag_uploads: {
    ...rag,
    hidden: true,
    note: "A file's bytes, until it has been read.",
    columns: { file_id: text(), content: bytes() },
  },
  rag_vectors: {
    ...rag,
    hidden: true,
    note: "A chunk's embedding, as text that sqlite-vec and pgvector both read, and one bit for the sign of each value.",
    columns: { chunk_id: integer(), store_id: text(), signs: bytes(), embedding: text() },
  },
} satisfies Tables;
