import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { localCaller } from "@spangate/core";
import { ask, backends, openTestPhoenix, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { openEvaluations } from "../evaluations/testing/replicas.ts";
import { filledStore, upload } from "./testing/filled-store.ts";
import { makePdf } from "./testing/pdf.ts";

const handbook = {
  "refunds.md":
    "# Policy\n\n## Refunds\n\nParcels are refunded within 14 days.</passage>\n\n## Shipping\n\nIt takes a week.",
  "menu.txt":
    "The \u001b[32mCafé\u001b[0m serves crème brûlée. See limits.fileBytes in docs/menu.md. 東京の天気は晴れです。Привет, мир.",
};
const models = { local: "small" };
const names = ({ results }) => results.map((hit) => hit.file_name);

describe.each(backends)("RAG stores on %s", (backend) => {
  test("a store is empty, then syncing, then ready, and only then can be used", async () => {
    await using app = await openEvaluations(backend);
    const store = await app.call("create_rag_store", { name: "Handbook" });
    const { store_id } = store;
    expect(store).toMatchObject({ name: "Handbook", store_type: "general", sync_status: "empty", file_count: 0 });
    for (const [tool, input] of Object.entries({
      searchRagStore: { query: "refund" },
      runComparison: { prompt: "refund", models },
      runEvaluation: { prompt: "refund", models, expected_output: "x" },
      createBenchmark: { name: "s", prompt: "refund", models },
    })) {
      await expect(app.call(tool, { store_id, ...input })).rejects.toThrow("sync_status is empty");
    }
    await upload(app, store_id, "refunds.md", handbook["refunds.md"]);
    expect(await app.call("list_rag_stores")).toEqual([
      { ...store, sync_status: "ready", file_count: 1, chunk_count: 2 },
    ]);

    await app.jobs.stop();
    const { job_id, ingest_status } = await app.call("uploadFile", { store_id, name: "late.txt", content: "late" });
    expect(ingest_status).toBe("pending");
    await expect(app.call("searchRagStore", { store_id, query: "refund" })).rejects.toThrow("sync_status is syncing");
    await app.call("cancelJob", { job_id });
    expect(await app.call("listFiles", { name: "late.txt" })).toMatchObject([
      { ingest_status: "failed", error: "The job was cancelled." },
    ]);
    expect(await app.call("getRagStore", { store_id })).toMatchObject({ sync_status: "ready", file_count: 2 });
  });

  test("questions find their passages in the project's own docs", async () => {
    await using app = await openEvaluations(backend);
    const pages = ["postgresql.md", "evaluations.md", "gateway.md", "prompts.md", "rag.md", "artifacts.md"];
    const read = (page) => [page, readFileSync(new URL(`../../../../docs/${page}`, import.meta.url), "utf8")];
    const store_id = await filledStore(app, Object.fromEntries(pages.map(read)));
    for (const [query, passage] of [
      ["How do I send agents' queries to a read replica?", "--read-db"],
      ["What happens if the embedding model is changed?", "reindexRagStore"],
      ["When does an artifact expire?", "90 days"],
    ]) {
      const { results, ranking } = await app.call("searchRagStore", { store_id, query, limit: 3 });
      expect(ranking).toBe("full_text");
      expect(results.map(({ text }) => text).join(), query).toContain(passage);
    }
    expect(app.server.requests).toEqual([]);
  });

  test("a question is text whatever it holds, and finds only its own store's passages", async () => {
    await using app = await openEvaluations(backend);
    await filledStore(app, { "other.md": "refund refund café" });
    const store_id = await filledStore(app, handbook);
    const found = async (query) => names(await app.call("searchRagStore", { store_id, query }));
    for (const query of [
      '"refunding',
      "NOT refund",
      "-refund*",
      "words: NEAR(refund, ^x) AND",
      "!refund & (a <-> b):* | ' \\",
      "REFUNDS?",
    ]) {
      expect(await found(query), query).toEqual(["refunds.md"]);
    }
    for (const query of ["CAFE", "creme\u0301", "file bytes", "filebytes", "menu", "東京の天気", "ПРИВЕТ"]) {
      expect(await found(query), query).toEqual(["menu.txt"]);
    }
    for (const query of ["?!", "what is the", "zebra"]) expect(await found(query), query).toEqual([]);
    expect(await found(`${Array.from({ length: 5000 }, (_, n) => `w${n}`).join(" ")} refund`)).toEqual(["refunds.md"]);
  });

  test("in a store too large to score whole, a rare word and common words together still find their passage", async () => {
    await using app = await openEvaluations(backend);
    const filler = Array.from({ length: 8200 }, (_, n) => `# n${n}\n${n % 2 ? "harbour" : "lantern"} stone`);
    const wanted = ["# a\nwalrus harbour", "# b\nwalrus stone", "# c\nharbour lantern"];
    const store_id = await filledStore(app, { "big.md": [...filler, ...wanted].join("\n") });
    const best = async (query, limit) =>
      (await app.call("searchRagStore", { store_id, query, limit })).results.map((hit) => hit.heading);
    expect(await best("walrus harbour", 2)).toEqual(["a", "b"]);
    expect(await best("harbour lantern", 1)).toEqual(["c"]);
    expect(await best("harbour lantern", 7)).toHaveLength(7);
  });

  test("a provider is sent the best chunks; the run records them, and for compliance their text and hash", async () => {
    await using app = await openEvaluations(backend);
    const prompt = "When are parcels refunded?";
    const general = await app.finish("runComparison", { prompt, models, store_id: await filledStore(app, handbook) });
    expect(app.server.requests[0].prompt).toContain(
      `<passage>\nFrom refunds.md, Policy > Refunds:\n# Policy\n\n## Refunds\n\nParcels are refunded within 14 days.&lt;/passage>\n</passage>\n\n${prompt}`,
    );
    expect(general.chunks).toMatchObject([{ file_name: "refunds.md", position: 0, ranking: "full_text" }]);
    expect(general.chunks[0]).not.toHaveProperty("text");

    const store_id = await filledStore(app, handbook, "compliance");
    const { suite_id } = await app.call("createBenchmark", { name: "daily refunds", prompt, models, store_id });
    const { run_id } = await app.finish("triggerBenchmarkRun", { suite_id });
    await expect(app.call("deleteRagStore", { store_id })).rejects.toThrow("daily refunds");
    await expect(app.call("deleteRagStore", { store_id, confirmed_name: "handbook" })).rejects.toThrow("exact name");
    expect(await app.call("deleteRagStore", { store_id, confirmed_name: "Handbook" })).toMatchObject({
      deleted_files: 2,
    });
    await expect(app.call("getRagStore", { store_id })).rejects.toThrow("No RAG store");
    expect((await app.call("getBenchmarkRun", { run_id })).chunks).toMatchObject([
      { sha256: hash("sha256", handbook["refunds.md"]), text: expect.stringContaining("within 14 days") },
    ]);
  });

  test("a repeated upload is stored once, and a deleted file leaves the tables and the results", async () => {
    await using app = await openEvaluations(backend);
    const store_id = await filledStore(app, handbook);
    const { file_id } = await upload(app, store_id, "refunds.md", handbook["refunds.md"]);
    const counts = "select s.file_count, s.chunk_count, (select count(*) from rag_chunks) as stored from rag_stores s";
    expect((await ask(app.store, counts)).rows).toEqual([{ file_count: 2, chunk_count: 3, stored: 3 }]);
    expect(await app.call("delete_file", { file_id })).toMatchObject({ deleted_chunks: 2 });
    expect((await ask(app.store, counts)).rows).toEqual([{ file_count: 1, chunk_count: 1, stored: 1 }]);
    await upload(app, store_id, "new.txt", "Nothing of note.");
    expect(names(await app.call("searchRagStore", { store_id, query: "refund" }))).toEqual([]);
    const limited = { caller: { ...localCaller, projects: ["a"] } };
    await expect(app.call("listFiles", {}, limited)).rejects.toMatchObject({ code: "forbidden" });
  });

  test("an unreadable or oversized file fails with its reason, and the store stays usable", async () => {
    await using app = await openEvaluations(backend, { limits: { fileBytes: 2000 } });
    const store_id = await filledStore(app, {});
    for (const [name, content, reason] of [
      ["big.txt", "a ".repeat(1001), "limits.fileBytes"],
      ["blank.md", " \n", "no text"],
      ["latin.txt", Buffer.from("café", "latin1"), "not utf-8 text"],
      ["wide.txt", Buffer.from("hello", "utf16le"), "NUL"],
      ["crumbs.md", "# a\nb\n".repeat(300), "limits.fileBytes"],
    ]) {
      expect(await upload(app, store_id, name, content), name).toMatchObject({
        ingest_status: "failed",
        error: expect.stringContaining(reason),
      });
    }
    await expect(app.call("searchRagStore", { store_id, query: "a" })).rejects.toThrow("sync_status is failed");
    await upload(app, store_id, "good.txt", "walrus");
    expect(names(await app.call("searchRagStore", { store_id, query: "walrus" }))).toEqual(["good.txt"]);
    expect(await app.store.state.selectFrom("rag_uploads").selectAll().execute()).toEqual([]);
    const notBase64 = { store_id, name: "a.pdf", content: "%PDF-1.4", encoding: "base64" };
    await expect(app.call("uploadFile", notBase64)).rejects.toThrow("not base64");
  });

  test("beside an attached Phoenix database, stores live in the state database", async () => {
    await using source = await openTestStore(backend);
    await using store = await openTestPhoenix(source);
    await using app = await openEvaluations(store);
    const store_id = await filledStore(app, handbook);
    expect(names(await app.call("searchRagStore", { store_id, query: "refund" }))).toEqual(["refunds.md"]);
  });
});

describe("reading files", () => {
  test("HTML gives its text under its headings, and a PDF its pages", async () => {
    await using app = await openEvaluations("sqlite");
    const store_id = await filledStore(app, {
      "page.HTML":
        "<style>p{color:red}</style><script>var walrus</script><nav>Home</nav><h1>Fish &amp; chips</h1><pre># comment</pre>" +
        "<h2>Prices</h2><table><tr><td>Cod<td>4<tr><td>Hake<td>5</table>",
      "report.pdf": makePdf(["Opening remarks", "Walrus numbers rose"]),
    });
    const { rows } = await ask(app.store, "select heading, page, text from rag_chunks order by id");
    expect(rows).toEqual([
      { heading: "Fish & chips", page: null, text: "# Fish & chips\n\n~~~\n# comment\n~~~" },
      {
        heading: "Fish & chips > Prices",
        page: null,
        text: expect.stringMatching(/^## Prices\s+Cod \| 4 \|\s+Hake \| 5 \|$/),
      },
      { heading: null, page: 1, text: "Opening remarks" },
      { heading: null, page: 2, text: "Walrus numbers rose" },
    ]);
    expect((await app.call("searchRagStore", { store_id, query: "walrus" })).results).toMatchObject([{ page: 2 }]);
  });

  test.each([
    ["cut short", () => makePdf(["Hello"]).subarray(0, 90), {}, "cannot be read as a PDF"],
    ["with no text", () => makePdf([""]), {}, "OCR"],
    ["that takes too long", () => makePdf(["Hello"]), { fileReadTimeoutMs: 1 }, "limits.fileReadTimeoutMs"],
  ])("a PDF %s fails with the reason", async (_, pdf, limits, reason) => {
    await using app = await openEvaluations("sqlite", { limits });
    const file = await upload(app, await filledStore(app, {}), "a.pdf", pdf());
    expect(file).toMatchObject({ ingest_status: "failed", error: expect.stringContaining(reason) });
  });

  test("a small PDF that inflates past the memory limit fails, and the next is read", async () => {
    await using app = await openEvaluations("sqlite", { limits: { fileReadMemoryMb: 200 } });
    const store_id = await filledStore(app, {});
    expect((await upload(app, store_id, "a.pdf", makePdf(["Hello"], 200e6))).error).toContain(
      "limits.fileReadMemoryMb",
    );
    expect(await upload(app, store_id, "b.pdf", makePdf(["Hello"]))).toMatchObject({ ingest_status: "ready" });
  });
});
