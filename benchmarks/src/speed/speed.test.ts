import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openFixture, sampleCall, toolNames } from "./groups/tools.ts";
import { race, timed } from "./race.ts";
import { comparisonRow } from "./report.ts";
import { runGroup } from "./run-groups.ts";
import { cachedStore, scratchCopy } from "./stores.ts";
import { samples } from "./tools/samples.ts";

const cache = mkdtempSync(join(tmpdir(), "spangate-speed-"));
afterAll(() => rmSync(cache, { recursive: true }));

const sizes = { spans: [900], postgresSpans: 900, ingestSpans: 60, examples: [2, 20], chunks: [5, 20], artifacts: 3 };
const tiny = { ...sizes, cache, seed: 7, effort: 0.001 };

test("a race takes turns, and gives the median of the rounds after the warm-up", async () => {
  let turns = "";
  const contender = (name, times) => async () => {
    turns += name;
    return times.shift();
  };
  const contenders = { a: contender("a", [900, 900, 5, 1, 70]), b: contender("b", [0, 0, 2, 4, 3]) };
  expect(await race(contenders, { rounds: 3, budgetMs: Number.POSITIVE_INFINITY })).toEqual({ a: 5, b: 3 });
  expect(turns).toBe("abba" + "abbaab");
});

test("a wrong answer ends the race", async () => {
  const wrong = timed(
    async () => 622,
    (answer) => expect(answer).toBe(626),
  );
  await expect(race({ wrong }, { rounds: 1, budgetMs: 1 })).rejects.toThrow("626");
});

test.each([
  [{ measure: "gain", ours: 2, theirs: 10, atLeast: 5 }, "5 times as fast | at least 5 | met"],
  [{ measure: "gain", ours: 3, theirs: 10, atLeast: 5 }, "3.33 times as fast | at least 5 | missed"],
  [{ measure: "share", ours: 7, theirs: 2, atMost: 3 }, "3.5 times as long | at most 3 | missed"],
  [{ measure: "excess", ours: 0.3, theirs: 0.1, atMost: 0.3 }, "0.2 ms more | at most 0.3 | met"],
  [{ measure: "share", ours: Number.NaN, theirs: 1, atMost: 3 }, "missed"],
  [{ measure: "gain", ours: 4, theirs: 1 }, "0.25 times as fast | none |  |"],
])("%j reads as %s", (figures, text) => {
  expect(comparisonRow({ work: "Work", beside: "Peer", unit: "ms", ...figures })).toContain(text);
});

test("a store is generated once, and another seed takes its place", async () => {
  const first = await cachedStore(cache, 1, 30);
  const written = statSync(first.db).birthtimeMs;
  expect(statSync((await cachedStore(cache, 1, 30)).db).birthtimeMs).toBe(written);
  expect((await cachedStore(cache, 2, 30)).answers).not.toEqual(first.answers);
  expect(readdirSync(cache).filter((name) => name.startsWith("spans-30-"))).toHaveLength(1);
});

test.each(["program", "questions", "ingest", "upstream", "datasets", "rag", "artifacts"])(
  "the group %s gets right answers and gives figures",
  { timeout: 120_000 },
  async (name) => {
    const { comparisons } = await runGroup(name, tiny);
    expect(comparisons.length).toBeGreaterThan(0);
    for (const row of comparisons) expect(Math.min(row.ours, row.theirs), row.work).toBeGreaterThan(0);
  },
);

test("every tool has a sample call that works", { timeout: 180_000 }, async () => {
  const home = mkdtempSync(join(cache, "home-"));
  expect(Object.keys(samples).sort()).toEqual((await toolNames(home)).sort());
  await using stack = new AsyncDisposableStack();
  const { db } = await scratchCopy(await cachedStore(cache, tiny.seed, 900), home);
  const fixture = await openFixture(home, db, 1, stack);
  for (const [tool, sample] of Object.entries(samples)) await sampleCall(fixture, "HTTP", tool, sample)();
});
