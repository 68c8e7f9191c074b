import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { encodeOtlp, generateTraces } from "@spangate/traces";
import { expect, test } from "vitest";
import { runCli, testHome } from "../../testing/index.ts";
import { progressBar } from "../progress-bar.ts";

const spans = [...generateTraces({ seed: 2, spans: 20 })].flatMap((trace) => trace.spans);

test("stdin is imported into the named project, with closing counts and reasons", async () => {
  await using home = await testHome();
  const body = gzipSync(encodeOtlp([...spans, spans[0], { ...spans[0], spanId: "" }], "protobuf"));
  expect(await runCli(home, ["import", "--project", "piped", "-"], body)).toEqual({
    status: 0,
    stdout:
      "Spans: 20 added, 1 repeated, 1 rejected.\n  1 rejected: span id is not 8 bytes, or is zero (first in stdin, byte 0)\n",
    stderr: "",
  });
  expect((await runCli(home, ["sql", "SELECT project, count(*) FROM spans GROUP BY 1", "--csv"])).stdout).toContain(
    "piped,20",
  );
});

test("a cut-off file keeps its whole lines, names the place and exits with 1", async () => {
  await using home = await testHome();
  const file = join(home.folder, "cut.jsonl");
  writeFileSync(
    file,
    spans
      .map((span) => encodeOtlp([span], "json"))
      .join("\n")
      .slice(0, -9),
  );
  const { status, stdout, stderr } = await runCli(home, ["import", file]);
  expect(status).toBe(1);
  expect(stdout).toContain("19 added");
  expect(stderr).toContain(`${file}, line 20: cut off`);
});

test("a path that does not exist is named", async () => {
  await using home = await testHome();
  expect(await runCli(home, ["import", "nowhere.json"])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("nowhere.json does not exist"),
  });
});

test.each([
  [true, 4 * 2 ** 20, "\r[######------------------] 25%  1.0 MB  7 spans\x1b[K\r\x1b[K"],
  [true, Number.NaN, "\r1.0 MB  7 spans\x1b[K\r\x1b[K"],
  [false, 4 * 2 ** 20, ""],
])("progress is drawn and erased on a terminal only (%#)", (isTTY, total, expected) => {
  const written = [];
  const bar = progressBar({ isTTY, columns: 80, write: (text) => written.push(text) }, total);
  bar.show({ bytes: 2 ** 20, spans: 7 });
  bar.clear();
  expect(written.join("")).toBe(expected);
});
