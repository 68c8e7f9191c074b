import { expect, test } from "vitest";
import { generatedSubject, questions } from "../questions/index.ts";
import { converse } from "./loop.ts";
import { rowsIn } from "./prompt.ts";
import { isDescribed, scriptedDriver } from "./scripted/driver.ts";
import { definitionsText } from "./scripted/meter.ts";
import { tokensIn } from "./tokens.ts";

/** The scripted agent counting annotations, on a list that the test pages out. */
function countAnnotations(count, explanation, maxTurns = 50) {
  const toolbox = {
    mode: "retrieval",
    instructions: "word ".repeat(2000),
    tools: [],
    async call({ input: { limit, cursor = 0 } }) {
      const end = Math.min(count, cursor + limit);
      const annotations = Array(end - cursor).fill({ explanation });
      return { text: JSON.stringify({ annotations, nextCursor: end < count ? end : null }), isError: false };
    },
  };
  const question = questions.find(({ id }) => id === "tool-errors");
  const task = { question, subject: generatedSubject("p"), prompt: "How many?", toolbox };
  return converse(scriptedDriver, task, maxTurns).then((conversation) => ({ ...conversation, toolbox }));
}

test("a page too large to show is asked for again, smaller, and later pages are nearly full", async () => {
  const { turns, history } = await countAnnotations(300, "long text ".repeat(100));
  const [refused, ...shown] = history.map(({ results }) => results[0]);
  expect(refused.text).toContain("too large");
  for (const { text } of shown.slice(0, -1)) {
    expect(text.length).toBeGreaterThan(45_000);
    expect(text.length).toBeLessThanOrEqual(50_000);
  }
  expect(turns.at(-1).text).toBe('[{"n":300}]');
});

test("each page is paid for once, the definitions on every turn, and only a repeated prefix is read from the cache", async () => {
  const { turns, history, toolbox } = await countAnnotations(600, "word ".repeat(60));
  const opening = tokensIn(definitionsText(toolbox)) + tokensIn("How many?");
  expect(history.length).toBeGreaterThan(3);
  expect(turns[0].usage).toMatchObject({ input: opening, cacheRead: 0, cacheWrite: opening });
  for (const [at, { results }] of history.entries()) {
    const { input, cacheRead } = turns[at + 1].usage;
    const calls = input - opening - results[0].tokens;
    expect(calls).toBeGreaterThan(0);
    expect(calls).toBeLessThan(60 * (at + 1));
    expect(cacheRead).toBeGreaterThanOrEqual(opening);
    expect(cacheRead).toBeLessThan(opening + calls);
  }
});

test("an agent that runs out of turns has no answer", async () => {
  expect((await countAnnotations(600, "word ".repeat(60), 2)).failure.message).toContain("--max-turns");
});

test("a statement is described only when every table and column of it is named", () => {
  const sql = "SELECT s.model, avg(latency_ms) AS mean_ms FROM spans s WHERE name = 'unlisted'";
  expect(isDescribed(sql, "spans(name, model, latency_ms)")).toBe(true);
  expect(isDescribed(sql, "spans(name, latency_ms)")).toBe(false);
  expect(isDescribed(sql, "name, model, latency_ms")).toBe(false);
});

test.each([
  ['So far [{"n": 1}]. In all:\n```json\n[\n {"n": 2}\n]\n```\nDone [1].', [{ n: 2 }]],
  ['[{"name": "a}] b"}, {"name": "c"}]', [{ name: "a}] b" }, { name: "c" }]],
  ["About 626.", undefined],
])("the answer is the last list of rows in %j", (reply, rows) => {
  expect(rowsIn(reply)).toEqual(rows);
});
