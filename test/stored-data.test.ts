import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zstdDecompressSync } from "node:zlib";
import { localCaller } from "@spangate/core";
import { bearer, postForm, postJson, runCli, startTestServer, testHome } from "@spangate/server/testing";
import { tables } from "@spangate/store";
import { backends, openAt } from "@spangate/store/testing";
import { testSpan } from "@spangate/traces/testing";
import { describe, expect, test } from "vitest";
import { version } from "../package.json";
import { tableContents } from "./fixtures/contents.ts";

const kept = globSync("test/fixtures/*.db.zst").map((file) => ({
  file,
  contents: JSON.parse(readFileSync(file.replace(".db.zst", ".json"), "utf8")),
}));

const unpack = (file, to) => writeFileSync(to, zstdDecompressSync(readFileSync(file)));

async function expectTables({ options }, recorded) {
  await using store = await openAt(options);
  const found = {};
  for (const [name, { columns }] of Object.entries(recorded)) found[name] = await tableContents(store, name, columns);
  expect(found).toEqual(recorded);
}

/** As a command's, the server's jobs are its own, so the store's unfinished ones stay as they are. */
async function expectAnswers(home, { answers, syntheticCredentials: { key, name, password } }) {
  await using server = await startTestServer({ home, auth: true, lifetime: "command" });
  const run = (code) => postJson(`${server.url}/api/run`, { code }, bearer(key));
  for (const { code, value } of answers) expect(await run(code), code).toMatchObject({ ok: true, value });
  expect((await postForm(`${server.url}/login`, { name, password })).headers.get("set-cookie")).toBeTruthy();
  const writes = `await upsertPrompt({ name: "new", template: "x" }); await createDataset({ name: "new", examples: [{ input: { a: 1 } }] })`;
  expect((await run(writes)).error).toBeUndefined();
  expect(await server.app.writer.write([testSpan(1, { tokens: [1, 1] })], { caller: localCaller })).toMatchObject({
    added: 1,
  });
}

test("this release has a kept store, with rows in every table (node test/fixtures/write-store.ts writes it)", () => {
  const recorded = kept.find(({ file }) => file.endsWith(`${version}.db.zst`))?.contents.tables ?? {};
  expect(Object.keys(tables).filter((name) => !recorded[name]?.rows)).toEqual([]);
});

describe.each(kept)("$file", ({ file, contents }) => {
  test("opens with today's code, with every row and every answer as they were", async () => {
    await using home = await testHome();
    unpack(file, home.options.db);
    await expectTables(home, contents.tables);
    await expectAnswers(home, contents);
  });

  test.each(backends)("is whole after it is imported, twice, into %s", async (backend) => {
    await using home = await testHome(backend);
    const db = join(home.folder, "kept.db");
    unpack(file, db);
    // The import gives these rows new ids, or leaves them to be worked out again.
    const remade = { span_costs: "id", span_cost_details: "id span_cost_id", dataset_example_revisions: "fingerprint" };
    const { copied_rows, ...expected } = contents.tables;
    {
      await using source = await openAt({ db });
      for (const [name, columns] of Object.entries(remade)) {
        const others = expected[name].columns.split(" ").filter((column) => !columns.split(" ").includes(column));
        expected[name] = await tableContents(source, name, others.join(" "));
      }
    }
    expect(await runCli(home, ["import", db])).toMatchObject({
      status: 0,
      stdout: expect.not.stringMatching(/^(Of|Not) /m),
    });
    expect(await runCli(home, ["import", db])).toMatchObject({
      status: 0,
      stdout: expect.not.stringMatching(/[1-9]\d* (added|updated)|^Of /m),
    });
    await expectTables(home, expected);
    await expectAnswers(home, contents);
  });
});

test("a backup taken under writes is sound, and holds every write acknowledged before it, each one whole", async () => {
  await using server = await startTestServer();
  const file = join(server.home.folder, "backup.db");
  let traces = 0;
  const writeTrace = async () => {
    const trace = traces + 1;
    const spans = [1, 2, 3].map((id) => testSpan(id, { trace, tokens: [5, 1] }));
    await server.app.writer.write(spans, { caller: localCaller });
    traces = trace;
    await new Promise(setImmediate);
  };
  await writeTrace();
  let result;
  const backup = runCli(server.home, ["backup", file]).then((ended) => {
    result = ended;
  });
  while (!result) await writeTrace();
  await backup;

  expect(result).toMatchObject({ status: 0 });
  using copy = new DatabaseSync(file);
  expect(copy.prepare("pragma integrity_check").all()).toEqual([{ integrity_check: "ok" }]);
  expect(copy.prepare("pragma foreign_key_check").all()).toEqual([]);
  const count = (table) => copy.prepare(`select count(*) as n from ${table}`).get().n;
  expect(count("traces")).toBeGreaterThan(1);
  expect(count("traces")).toBeLessThan(traces);
  expect(["spans", "span_payloads", "span_costs"].map(count)).toEqual(Array(3).fill(3 * count("traces")));
  await using restored = await startTestServer({ db: file });
  expect(await restored.value('return (await executeSql("SELECT sum(input_tokens) AS n FROM spans")).rows')).toEqual([
    { n: 15 * count("traces") },
  ]);
});
