import { sql } from "kysely";
import { references, type Schema } from "../migration.ts";

/** The database keeps each index in step with the plain columns, so whatever writes or deletes a chunk need not. */
function searchIndexes({ dialect, backend: { table } }: Schema): string[] {
  if (dialect === "postgres") {
    return [
      `alter table ${table("rag_chunks")} add terms tsvector generated always as (to_tsvector('english', words)) stored`,
      // Every search reads the whole pending list once for each word.
      `create index rag_chunks_by_terms on ${table("rag_chunks")} using gin (terms) with (gin_pending_list_limit = 256)`,
      `alter table ${table("rag_vectors")} add bits varbit generated always as (('x' || encode(signs, 'hex'))::varbit) stored`,
      `create index rag_vectors_by_store_id on ${table("rag_vectors")} (store_id) include (bits, chunk_id)`,
    ];
  }
  return [
    "create virtual table rag_terms using fts5(store, words, content = '', contentless_delete = 1, tokenize = 'porter ascii')",
    `create trigger rag_chunk_added after insert on rag_chunks begin
       insert into rag_terms (rowid, store, words) values (new.id, replace(new.store_id, '-', ''), new.words);
     end`,
    "create trigger rag_chunk_deleted after delete on rag_chunks begin delete from rag_terms where rowid = old.id; end",
    "create index rag_vectors_by_store_id on rag_vectors (store_id, signs, chunk_id)",
  ];
}

export async function up(schema: Schema): Promise<void> {
  const { createTable } = schema;
  await createTable(
    "rag_stores",
    { id: "text", name: "text", store_type: "text", created_by: "text", created_at: "time" },
    { primaryKey: ["id"] },
  );
  await createTable(
    "rag_files",
    {
      id: "text",
      store_id: references("rag_stores", "cascade", "text"),
      name: "text",
      format: "text",
      size_bytes: "integer?",
      sha256: "text?",
      ingest_status: "text",
      error: "text?",
      chunk_count: "integer",
      embedding_model: "text?",
      dimensions: "integer?",
      created_by: "text",
      created_at: "time",
    },
    { primaryKey: ["id"], indexes: [["store_id", "name"]] },
  );
  const file_id = references("rag_files", "cascade", "text");
  await createTable("rag_uploads", { file_id, content: "bytes" }, { primaryKey: ["file_id"] });
  await createTable(
    "rag_chunks",
    {
      id: "id",
      store_id: "text",
      file_id,
      position: "integer",
      heading: "text?",
      page: "integer?",
      text: "text",
      words: "text",
    },
    { unique: [["file_id", "position"]] },
  );
  await createTable(
    "rag_vectors",
    { chunk_id: references("rag_chunks"), store_id: "text", signs: "bytes", embedding: "text" },
    { primaryKey: ["chunk_id"] },
  );
  for (const statement of searchIndexes(schema)) await sql.raw(statement).execute(schema.db);
}
