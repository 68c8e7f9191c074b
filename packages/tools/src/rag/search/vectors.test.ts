import { localCaller } from "@spangate/core";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { sql } from "@spangate/store";
import { backends, canStartPgvector, openAt, openTestStore, startPostgres } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startReplica } from "../../evaluations/testing/replicas.ts";
import { filledStore, upload } from "../testing/filled-store.ts";

const files = { "cars.txt": "An automobile needs fuel.", "cats.txt": "A kitten needs milk." };
const topics = [/automobile|car/, /kitten|cat/];

/** `a` and `b` know the same synonyms, but put them on opposite axes. */
const embeddings =
  (extra = []) =>
  ({ protocol, model, turns }) => {
    if (protocol !== "embeddings") return "An answer";
    const axes = model === "a" ? topics : topics.toReversed();
    return { vectors: turns.map(({ text }) => [...axes.map((topic) => (topic.test(text) ? 0.9 : -0.1)), ...extra]) };
  };

function replica(store, server, id, options) {
  const local = localProvider(server, { maxRetries: 0, embeddingModel: id && { id, cost_per_1k_input: 0.001 } });
  return startReplica(store, server, { providers: { local }, ...options });
}

const vectorCount = async (store) => (await store.state.selectFrom("rag_vectors").select("chunk_id").execute()).length;

function vectorTests(openStore) {
  test("vectors find a passage that shares no word with the question, and go with their file", async () => {
    await using store = await openStore();
    await using server = await startModelServer(embeddings());
    await using app = replica(store, server, "a");
    const store_id = await filledStore(app, files);
    const found = await app.call("searchRagStore", { store_id, query: "my cat" });
    expect(found).toMatchObject({
      ranking: "hybrid",
      notes: [],
      results: [{ file_name: "cats.txt" }, { file_name: "cars.txt" }],
    });
    const run = await app.finish("runComparison", { prompt: "my car", models: { local: "small" }, store_id });
    expect(run.chunks[0]).toMatchObject({ file_name: "cars.txt", ranking: "hybrid" });

    const asked = server.requests.length;
    const viewer = { caller: { ...localCaller, role: "viewer" } };
    expect(await app.call("searchRagStore", { store_id, query: "milk" }, viewer)).toMatchObject({
      ranking: "full_text",
    });
    expect(server.requests).toHaveLength(asked);

    expect(await vectorCount(store)).toBe(2);
    await app.call("deleteFile", { file_id: found.results[0].file_id });
    expect(await vectorCount(store)).toBe(1);
    await app.call("deleteRagStore", { store_id });
    expect(await vectorCount(store)).toBe(0);
  });

  test("vectors of another model or size are never compared: the search says so until the store is reindexed", async () => {
    await using store = await openStore();
    await using server = await startModelServer(embeddings());
    let store_id;
    {
      await using before = replica(store, server, "a");
      store_id = await filledStore(before, files);
    }
    await using app = replica(store, server, "b");
    const search = (query) => app.call("searchRagStore", { store_id, query, limit: 1 });
    const byWords = (note) => ({
      ranking: "full_text",
      notes: [expect.stringContaining(note)],
      results: [{ file_name: "cats.txt" }],
    });
    const byMeaning = { ranking: "hybrid", results: [{ file_name: "cats.txt" }] };
    expect(await search("kitten")).toMatchObject(byWords("no vectors from local:b"));
    expect(await app.finish("reindexRagStore", { store_id })).toMatchObject({ embedded_files: 2 });
    expect(await search("cat")).toMatchObject(byMeaning);

    server.script = embeddings([0.2]);
    expect(await search("kitten")).toMatchObject(byWords("another size"));
    await app.finish("reindexRagStore", { store_id, all: true });
    expect(await search("cat")).toMatchObject(byMeaning);

    server.script = () => ({ status: 500 });
    expect(await search("kitten")).toMatchObject(byWords("not embedded"));
    expect(await upload(app, store_id, "dogs.txt", "A puppy")).toMatchObject({
      ingest_status: "failed",
      error: expect.stringContaining("500"),
    });
    expect(await store.state.selectFrom("rag_chunks").select("id").execute()).toHaveLength(2);
  });

  test("an interrupted file is finished by the next process, which pays only for the chunks that are left", async () => {
    await using store = await openStore();
    await using server = await startModelServer();
    server.script = (request) => (server.requests.length === 2 ? { fault: "hang" } : embeddings()(request));
    await using first = replica(store, server, "a");
    const store_id = await filledStore(first, {});
    const content = Array.from({ length: 100 }, (_, n) => `# ${n}\ntext`).join("\n");
    const { job_id } = await first.call("uploadFile", { store_id, name: "long.md", content });
    await vi.waitFor(() => expect(server.requests).toHaveLength(2), 30_000);
    expect(await first.call("listFiles")).toMatchObject([{ ingest_status: "processing" }]);
    await first.jobs.stop(0);

    await using second = replica(store, server, "a");
    const { result } = await second.call("pollJob", { job_id, wait_ms: 30_000 });
    expect(result).toMatchObject({ ingest_status: "ready", chunk_count: 100, embedding_model: "local:a" });
    expect(server.requests.map(({ turns }) => turns.length)).toEqual([96, 4, 4]);
    expect(await vectorCount(store)).toBe(100);
  });
}

describe("with sqlite-vec", () => vectorTests(() => openTestStore("sqlite")));

const hasPgvector = backends.includes("postgres") && (canStartPgvector() || process.env.CI);

(hasPgvector ? describe : describe.skip)(
  `with pgvector${hasPgvector ? "" : " (needs pgvector installed, or micromamba)"}`,
  () => {
    let postgres;
    beforeAll(async () => {
      postgres = await startPostgres({ pgvector: true });
    }, 300_000);
    afterAll(() => postgres?.[Symbol.asyncDispose]());
    const openStore = () => openAt({ db: postgres.url, schema: `test_${crypto.randomUUID().slice(0, 8)}` });

    vectorTests(openStore);

    test("a PostgreSQL that cannot create the extension ranks by words, says why and pays for no vector", async () => {
      await using admin = await openStore();
      await sql`create role plain login`.execute(admin.db);
      await sql`create database plain owner plain`.execute(admin.db);
      await using store = await openAt({ db: `postgres://plain@127.0.0.1:${postgres.port}/plain` });
      await using server = await startModelServer(embeddings());
      await using app = replica(store, server, "a");
      const store_id = await filledStore(app, files);
      expect(await app.call("searchRagStore", { store_id, query: "kitten" })).toMatchObject({
        ranking: "full_text",
        notes: [expect.stringContaining("CREATE EXTENSION vector")],
        results: [{ file_name: "cats.txt" }],
      });
      await expect(app.call("reindexRagStore", { store_id })).rejects.toThrow("pgvector");
      expect(server.requests).toEqual([]);
    });
  },
);
