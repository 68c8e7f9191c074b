import { messageOf, ToolError } from "@spangate/core";
import { type RawBuilder, type Store, sql } from "@spangate/store";

export interface StoredVector {
  readonly signs: Uint8Array;
  readonly embedding: string;
}

export interface Distances {
  ofSigns(signs: Uint8Array): RawBuilder<unknown>;
  cosine(embedding: string): RawBuilder<unknown>;
}

/** The values that one search compares exactly. Signs choose the vectors that they come from. */
const EXACT_VALUES = 400_000;
const LEAST_EXACT_VECTORS = 200;

/** A cosine ignores scale, so whole numbers up to 1,000 keep it to three decimals in about four bytes a value. */
export function toStoredVector(vector: readonly number[]): StoredVector {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const signs = Buffer.alloc(Math.ceil(vector.length / 64) * 8);
  vector.forEach((value, index) => {
    if (value > 0) signs[index >> 3] = (signs[index >> 3] ?? 0) | (1 << (index & 7));
  });
  return { signs, embedding: JSON.stringify(vector.map((value) => Math.round((value / largest) * 1000))) };
}

async function sqliteVec(store: Store): Promise<Distances> {
  store.loadSqliteExtension((await import("sqlite-vec")).getLoadablePath());
  return {
    ofSigns: (signs) => sql`vec_distance_hamming(vec_bit(signs), vec_bit(${signs}))`,
    cosine: (embedding) => sql`vec_distance_cosine(embedding, (select vec_f32(${embedding})))`,
  };
}

async function pgvector({ state, stateBackend }: Store): Promise<Distances> {
  const home = sql<{ name: string }>`
    select n.nspname as name from pg_catalog.pg_extension e
    join pg_catalog.pg_namespace n on n.oid = e.extnamespace where e.extname = 'vector'`;
  const [schema] = (await home.execute(state)).rows;
  if (!schema) {
    await state.transaction().execute(async (transaction) => {
      await stateBackend.lock(transaction, "pgvector");
      await sql`create extension if not exists vector`.execute(transaction);
    });
  }
  const name = sql.id(schema?.name ?? (await home.execute(state)).rows[0]?.name ?? "public");
  return {
    ofSigns: (signs) => sql`bit_count(bits # ${`x${Buffer.from(signs).toString("hex")}`}::varbit)`,
    cosine: (embedding) => sql`${name}.cosine_distance(embedding::${name}.vector, ${embedding}::${name}.vector)`,
  };
}

/** The database's vector functions, or a sentence that says why it has none. */
export async function openDistances(store: Store): Promise<Distances | string> {
  const isSqlite = store.stateBackend.dialect === "sqlite";
  return (isSqlite ? sqliteVec(store) : pgvector(store)).catch((error: unknown) => {
    if (error instanceof ToolError) throw error;
    return isSqlite
      ? `sqlite-vec did not load: ${messageOf(error)}.`
      : `PostgreSQL has no pgvector (${messageOf(error)}). Install it and run CREATE EXTENSION vector.`;
  });
}

/** The ids of the chunks nearest to the vector. */
export async function rankByVector(
  store: Store,
  distances: Distances,
  { storeId, vector, most }: { storeId: string; vector: readonly number[]; most: number },
): Promise<number[]> {
  const { signs, embedding } = toStoredVector(vector);
  const near = store.state
    .selectFrom("rag_vectors")
    .select("chunk_id")
    .where("store_id", "=", storeId)
    .orderBy(distances.ofSigns(signs))
    .limit(Math.max(LEAST_EXACT_VECTORS, Math.floor(EXACT_VALUES / vector.length)));
  const rows = await store.state
    .selectFrom("rag_vectors")
    .select("chunk_id")
    .where("chunk_id", "in", near)
    .orderBy(distances.cosine(embedding), (order) => order.asc().nullsLast())
    .orderBy("chunk_id")
    .limit(most)
    .execute();
  return rows.map(({ chunk_id }) => chunk_id);
}
