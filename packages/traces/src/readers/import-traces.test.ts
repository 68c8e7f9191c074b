import { existsSync, mkdirSync, mkdtempDisposableSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { defaultLimits, localCaller } from "@spangate/core";
import { backends, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter, encodeOtlp, importTraces, listSources } from "../index.ts";
import { numberedSpans, traceId, trailTrace } from "./testing/samples.ts";

const recorded = fileURLToPath(new URL("../../../../../shared/traces", import.meta.url));

async function importInto(store, paths) {
  const messages = [];
  const options = {
    store,
    writer: createSpanWriter(store, {}),
    caller: localCaller,
    limits: defaultLimits,
    project: "imported",
  };
  const counts = await importTraces(await listSources(paths, () => process.stdin), {
    ...options,
    onMessage: (message) => messages.push(message),
  });
  return { ...counts, messages };
}

function folderWith(files) {
  const folder = mkdtempDisposableSync(join(tmpdir(), "spangate-import-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder.path, name)), { recursive: true });
    writeFileSync(join(folder.path, name), content);
  }
  return folder;
}

const rowsOf = (store, table) => store.db.selectFrom(table).selectAll().orderBy("id").execute();
const tablesOf = (store) =>
  Promise.all(
    ["spans", "traces", "projects", "project_sessions", "span_annotations"].map((table) => rowsOf(store, table)),
  );

const tool = "2".repeat(16);
const labels = `{"errors": [
  {"category": "Tool-related", "location": "${tool}", "description": "a\0b", "impact": "HIGH"},
  {"category": "Tool-related", "location": "${tool}", "description": "again", "impact": "low"},
  {"category": "Goal Deviation", "location": "Span ID not found", "impact": "MEDIUM"},
], "scores": [{"reliability_score": 2, "reliability_reasoning": "Poor.", "overall": 2.5}]}`;

describe.each(backends)("importing on %s", (backend) => {
  test.each([[["traces", "labels"]], [["labels", "traces"]], [["."]]])(
    "TRAIL's labels find their spans when given as %j",
    async (names) => {
      await using store = await openTestStore(backend);
      using folder = folderWith({
        "traces/one.json": JSON.stringify(trailTrace(traceId)),
        "labels/one.json": labels,
        [`labels/${"9".repeat(32)}.json`]: labels,
      });
      const paths = names.map((name) => join(folder.path, name));

      expect(await importInto(store, paths)).toMatchObject({
        added: 2,
        repeated: 1,
        annotations: 4,
        problems: 0,
        messages: [{ text: expect.stringContaining("5 of 5") }, { text: expect.stringContaining("1 of 5") }],
      });
      const stored = await store.db
        .selectFrom("span_annotations as a")
        .innerJoin("spans as s", "s.id", "a.span_rowid")
        .select(["s.span_id", "a.name", "label", "score", "explanation"])
        .orderBy("score")
        .execute();
      expect(stored.map(Object.values)).toEqual([
        [tool, "trail_error", "Tool-related", 0.3, "again"],
        [tool, "trail_error", "Tool-related", 1, "a\uFFFDb"],
        ["1".repeat(16), "trail_reliability", null, 2, "Poor."],
        ["1".repeat(16), "trail_overall", null, 2.5, null],
      ]);
      const before = await tablesOf(store);
      await importInto(store, paths);
      expect(await tablesOf(store)).toEqual(before);
    },
  );

  test("labels that are imported later find their trace by their file's name", async () => {
    await using store = await openTestStore(backend);
    using folder = folderWith({ "trace.json": JSON.stringify(trailTrace(traceId)), [`${traceId}.json`]: labels });
    await importInto(store, [join(folder.path, "trace.json")]);
    expect(await importInto(store, [join(folder.path, `${traceId}.json`)])).toMatchObject({ annotations: 4 });
  });

  test("a folder's good files are imported whatever else it holds", async () => {
    await using store = await openTestStore(backend);
    using folder = folderWith({
      "README.md": "# Notes",
      ".DS_Store": "\0",
      "a-cut.json": '{"resourceSpans":[',
      "deep/er/spans": encodeOtlp(numberedSpans(3), "protobuf"),
    });
    symlinkSync(folder.path, join(folder.path, "loop"));
    expect(await importInto(store, [folder.path])).toMatchObject({
      added: 3,
      repeated: 0,
      problems: 1,
      messages: [
        { level: "note", where: join(folder.path, "README.md") },
        { level: "problem", where: join(folder.path, "a-cut.json, line 1") },
      ],
    });
  });

  test("each recorded file gives its counts, and importing it again changes nothing", { timeout: 180_000 }, async ({
    skip,
  }) => {
    skip(!existsSync(recorded), "../shared/traces is absent");
    for (const [file, expected] of Object.entries(JSON.parse(readFileSync(join(recorded, "expected.json"), "utf8")))) {
      await using store = await openTestStore(backend);
      expect(await importInto(store, [join(recorded, file)]), file).toMatchObject({
        added: expected.spans,
        rejected: [],
        problems: 0,
      });
      const before = await tablesOf(store);
      const [spans, traces] = before;
      const errors = spans.filter((span) => span.status_code === "ERROR").length;
      expect({ spans: spans.length, traces: traces.length, errors }, file).toEqual(expected);
      await importInto(store, [join(recorded, file)]);
      expect(await tablesOf(store), file).toEqual(before);
    }
  });
});
