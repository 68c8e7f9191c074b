import { expect, test } from "vitest";
import { grade, questions } from "./index.ts";

const question = (id) => questions.find((candidate) => candidate.id === id);
const tool = { span_kind: "TOOL", n: 626 };
const llm = { span_kind: "LLM", n: 1000 };

test("622 for 626 fails, and the fault names the right row", () => {
  expect(grade(question("kinds"), [llm, tool], [llm, { ...tool, n: 622 }])).toContain('"n":626');
});

test.each([
  ["a missing row", [tool]],
  ["a row too many", [tool, llm, { span_kind: "CHAIN", n: 1 }]],
  ["one row twice", [tool, tool]],
  ["a count that is nearly whole", [llm, { ...tool, n: 626.01 }]],
  [
    "counts on the wrong keys",
    [
      { ...llm, n: 626 },
      { ...tool, n: 1000 },
    ],
  ],
  ["rows that are not objects", [null, 626]],
  ["no list", undefined],
])("%s fails", (_, given) => {
  expect(grade(question("kinds"), [llm, tool], given)).toEqual(expect.any(String));
});

test("order counts only in a ranking", () => {
  expect(grade(question("kinds"), [llm, tool], [{ ...tool, n: "626" }, llm])).toBeUndefined();
  const costs = [
    { session_id: "a", usd: 2 },
    { session_id: "b", usd: 1 },
  ];
  expect(grade(question("session-cost"), costs, costs)).toBeUndefined();
  expect(grade(question("session-cost"), costs, costs.toReversed())).toContain("next");
});

test.each([
  [1234.56, 1234.6, true],
  [1234.56, 1234.56, true],
  [1234.56, 1234.5, false],
  [1234.56, 1235, false],
  [0, null, false],
  [0, "", false],
  [null, 0, false],
  [null, null, true],
])("a duration of %j given as %j is right: %j", (exact, given, right) => {
  expect(grade(question("p95"), [{ p95_ms: exact }], [{ p95_ms: given }]) === undefined).toBe(right);
});

test.each([
  ["2026-01-15T09:10Z", true],
  ["2026-01-15 09:10:00", true],
  ["2026-01-15T10:10:00+01:00", true],
  ["2026-01-15T09:10:00+01:00", false],
  ["09:10", false],
])("a window given as %s is right: %j", (start, right) => {
  expect(
    grade(question("windows"), [{ start: "2026-01-15T09:10:00.000Z", n: 3 }], [{ start, n: 3 }]) === undefined,
  ).toBe(right);
});
