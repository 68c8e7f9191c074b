import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp } from "../../app.ts";
import { runCli, testHome } from "../../testing/index.ts";

test("files add reads a folder as it was saved, names what fails, and can replace an earlier version", async () => {
  await using home = await testHome("sqlite", { limits: { fileBytes: 1000 } });
  const folder = join(home.folder, "my docs");
  const write = (name, content) => writeFileSync(join(folder, name), content);
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  write("windows.MD", "\ufeff# Café\r\n\r\nOpen daily.\r\n");
  write("old.txt", Buffer.from("crème", "latin1"));
  write("huge.txt", "x".repeat(5000));
  for (const skipped of ["node_modules/readme.md", ".hidden.md", "photo.png"]) write(skipped, "skipped");

  const first = await runCli(home, ["files", "add", folder, "--store", "docs"]);
  expect(first.status).toBe(1);
  expect(first.stdout).toMatch(/^.*my docs\/windows\.MD: ready, 1 chunk\nstore_id: .*\n$/);
  expect(first.stderr).toMatch(/huge\.txt: failed\..*limits\.fileBytes.*\n.*old\.txt: failed\..*windows-1252/);

  const again = ["files", "add", join(folder, "old.txt"), "--store", "docs", "--encoding", "windows-1252", "--replace"];
  expect(await runCli(home, again)).toMatchObject({ status: 0, stderr: "" });
  expect((await runCli(home, ["files", "list", "--store", "docs"])).stdout.match(/old\.txt.*/g)).toEqual([
    expect.stringContaining("ready"),
  ]);
  await using app = await openApp(home.options);
  expect((await app.call("executeSql", { sql: "SELECT heading, text FROM rag_chunks ORDER BY id" })).rows).toEqual([
    { heading: "Café", text: "# Café\n\nOpen daily." },
    { heading: null, text: "crème" },
  ]);
});
