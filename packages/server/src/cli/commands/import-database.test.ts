import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { backends, testDatabaseUrl } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { runCli, startTestServer, testHome } from "../../testing/index.ts";

const fixture = "../shared/phoenix/phoenix.db";

const readAll = `
  const [experiment] = await listExperimentsForDataset({ dataset_name: "capitals" });
  const table = async (statement) => (await executeSql(statement)).rows;
  return {
    prompts: await listPrompts({}),
    prompt: await getLatestPrompt({ prompt_identifier: "qa" }),
    versions: await listPromptVersions({ prompt_identifier: "qa" }),
    dataset: await getDataset({ dataset_id: "RGF0YXNldDox" }),
    examples: await getDatasetExamples({ dataset_name: "capitals" }),
    experiment: await getExperimentById({ experiment_id: experiment.id }),
    configs: await listAnnotationConfigs({}),
    projects: await table("SELECT * FROM projects ORDER BY id"),
    traces: await table("SELECT * FROM traces ORDER BY id"),
    sessions: await table("SELECT * FROM project_sessions ORDER BY id"),
    annotations: await table("SELECT * FROM span_annotations ORDER BY id"),
  };`;

const spansOf = async ({ app: { store } }) =>
  store.db
    .selectFrom(store.relation("spans", { role: "admin", projects: null }).as("s"))
    .select(["id", "trace_rowid", "span_id", "parent_id", "project", "start_time", "end_time", "attributes", "model"])
    .orderBy("id")
    .execute();

describe.skipIf(!existsSync(fixture))("the database that Phoenix wrote (needs ../shared)", () => {
  test.each(backends)("reads the same attached as imported into %s", async (backend) => {
    await using home = await testHome(backend);
    const file = join(home.folder, "any-name");
    copyFileSync(fixture, file);
    const first = await runCli(home, ["import", file]);
    expect(first).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Spans: 220 added, 0 repeated, 0 rejected."),
    });
    expect(first.stdout).toMatch(/token_prices: 823 rows[\s\S]*Not read.*api_keys/);
    expect((await runCli(home, ["import", file])).stdout).not.toMatch(/[1-9]\d* added/);
    expect(readFileSync(file).equals(readFileSync(fixture))).toBe(true);

    await using imported = await startTestServer({ home });
    await using attached = await startTestServer({ db: file });
    expect(await imported.value(readAll)).toEqual(await attached.value(readAll));
    expect(await spansOf(imported)).toEqual(await spansOf(attached));
  });
});

test("another store is recognised by its content, and --project is refused for it", async () => {
  await using source = await startTestServer();
  await source.value('await createDataset({ name: "kept" })');
  await using home = await testHome();
  const { db } = source.app.store.location;
  expect(await runCli(home, ["import", db, "--project", "x"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--project is for trace files"),
  });
  expect((await runCli(home, ["import", db])).stdout).toContain("datasets: 1 added");
});

test.runIf(backends.includes("postgres"))("the password of a URL is never shown", async () => {
  await using source = await startTestServer({ backend: "postgres" });
  await using home = await testHome();
  const url = new URL(await testDatabaseUrl());
  url.password ||= "synthetic-password";
  const withSchema = (schema) => `${url}${url.search ? "&" : "?"}schema=${schema}`;
  const results = await Promise.all(
    [withSchema(source.app.store.location.schema), withSchema("empty"), url.href.replace(/^\w+/, "mysql")].map(
      (address) => runCli(home, ["import", address]),
    ),
  );
  expect(results.map(({ status }) => status)).toEqual([0, 1, 1]);
  expect(JSON.stringify(results)).not.toContain(`:${url.password}`);
});
