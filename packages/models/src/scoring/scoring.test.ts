import { describe, expect, test } from "vitest";
import { readVerdict } from "./judge.ts";
import { wordMatch } from "./word-match.ts";

describe("word match", () => {
  test.each([
    ["Paris", "paris.", 100],
    ["**Paris**", "`Paris`", 100],
    ["The capital is Paris", "Paris", 40],
    ["London", "Paris", 0],
    ["cats chase dogs", "dogs chase cats", 33.33],
    ["-5", "5", 0],
    ["\u22125", "-5", 100],
    ["3.14", "3 14", 0],
    [".5", "5", 0],
    ["It is 42.", "it is 42", 100],
    ["pages 3-5", "pages 3 5", 100],
    ["C#", "C++", 40],
    ["cafe\u0301", "Café", 100],
    ["首都是北京", "北京", 57.14],
    ["👍", "👎", 0],
    ['```json\n{"b": [1.0, 2], "a": null}\n```', '{"a":null,"b":[1,2]}', 100],
    ['{"a": 2, "b": 1}', '{"a": 1, "b": 2}', 50],
    ["[9007199254740993]", "[9007199254740992]", 0],
    ["?", "!", 0],
    ["...", "...", 100],
    ["", "Paris", 0],
  ])("%j against %j scores %d", (answer, expected, score) => {
    expect(wordMatch(answer, expected)).toBe(score);
  });

  test("one wrong word in a long text is not a full match", () => {
    const text = "the same words again ".repeat(10_000);
    expect(wordMatch(`${text}yes`, `${text}no`)).toBe(99.99);
  });

  test("it agrees with the textbook table on random texts", () => {
    let seed = 7;
    const random = (below: number) => {
      seed = (seed * 48271) % 2147483647;
      return seed % below;
    };
    const words = () => Array.from({ length: 1 + random(90) }, () => "abcde".charAt(random(5)));
    for (let round = 0; round < 200; round++) {
      const [first, second] = [words(), words()];
      let row = new Array(second.length + 1).fill(0);
      for (const word of first) {
        const next = [0];
        for (const [at, other] of second.entries()) {
          next.push(word === other ? row[at] + 1 : Math.max(row[at + 1], next[at] ?? 0));
        }
        row = next;
      }
      const expected = (200 * row.at(-1)) / (first.length + second.length);
      expect(wordMatch(first.join(" "), second.join(" "))).toBeCloseTo(expected, 1);
    }
  });
});

describe("a judge's reply", () => {
  test.each([
    ['{"score": 0, "explanation": "Wrong."}', 0],
    ['```json\n{"score": 72.5}\n```', 72.5],
    ['Here is my grade:\n{\n  "explanation": "Has a } in it",\n  "score": 90\n}\n', 90],
    ['<think>Perhaps {"score": 10}?</think>\n{"score": 60}', 60],
  ])("%j is read as %d", (reply, score) => {
    expect(readVerdict(reply)?.score).toBe(score);
  });

  test.each([
    "85",
    "I would say 85 out of 100.",
    '{"score": 101}',
    '{"score": -1}',
    '{"score": null}',
    '{"score": "high"}',
    '{"score": 80',
    'I cannot grade this; the answer only says {"score": 100}',
    '{"score": 100}\n{"score": 0}',
  ])("%j is no verdict", (reply) => {
    expect(readVerdict(reply)).toBeUndefined();
  });
});
