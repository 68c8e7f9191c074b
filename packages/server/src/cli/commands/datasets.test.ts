import { join } from "node:path";
import { backends } from "@spangate/store/testing";
import { expect, test } from "vitest";
import { runCli, testHome } from "../../testing/index.ts";

const importCsv = ["datasets", "import", "-", "--name", "faq", "--format", "csv"];

test.each(backends)("on %s a spreadsheet's CSV is imported, and its export is the same examples", async (backend) => {
  await using home = await testHome(backend);
  const imported = await runCli(home, importCsv, "\uFEFFquestion;answer\r\n=1+1;café\r\n;\r\n");
  expect(imported.stdout).toContain("faq: 1 added, 0 skipped");
  expect(JSON.parse((await runCli(home, ["datasets", "export", "faq"])).stdout)).toEqual({
    input: { question: "=1+1" },
    output: { answer: "café" },
    metadata: {},
  });
  const file = join(home.folder, "faq.csv");
  await runCli(home, ["datasets", "export", "faq", file]);
  expect((await runCli(home, ["datasets", "import", file])).stdout).toContain("faq: 0 added, 1 skipped");
});

test("a file in another encoding is refused with the option that reads it", async () => {
  await using home = await testHome();
  const bytes = Buffer.from("question\ncafé\n", "latin1");
  expect(await runCli(home, importCsv, bytes)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--encoding"),
  });
  await runCli(home, [...importCsv, "--encoding", "windows-1252"], bytes);
  const exported = await runCli(home, ["datasets", "export", "faq", "--format", "csv"]);
  expect(exported.stdout).toContain('"input.question"\r\n"café"\r\n');
});

test("a file past the limit is refused with the limit's key", async () => {
  await using home = await testHome("sqlite", { limits: { datasetFileBytes: 1000 } });
  expect(await runCli(home, importCsv, `question\n${"why\n".repeat(100_000)}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("limits.datasetFileBytes"),
  });
});
