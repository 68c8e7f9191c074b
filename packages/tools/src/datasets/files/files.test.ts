import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readExampleFile, writeExampleFile } from "./index.ts";

const csv = (text, options = {}) => readExampleFile(text, { format: "csv", ...options }).examples;
const jsonl = (text) => readExampleFile(text, { format: "jsonl" }).examples;
const pair = (question, answer) => ({ input: { question }, output: { answer }, metadata: {} });

describe("a CSV gives the same examples", () => {
  test.each([
    ["when clean", 'question,answer\n"a, b",007\n"two\nlines",5" disk\n'],
    ["with CRLF", 'question,answer\r\n"a, b",007\r\n"two\r\nlines","5"" disk"'],
    ["with CR", 'question,answer\r"a, b",007\r"two\rlines","5"" disk"\r'],
    ["with semicolons", 'question;answer\na, b;007\n"two\nlines";"5"" disk"\n'],
    ["with tabs", 'question\tanswer\na, b\t007\n"two\nlines"\t5" disk\n'],
    ["with a sep line", 'sep=|\r\nquestion|answer\na, b|007\n"two\nlines"|5" disk\n'],
    ["with a title", 'Questions, May;\n;\nquestion;answer\na, b;007\n"two\nlines";5" disk\n'],
    ["with empty rows and columns", '\n,question,answer,,\n,"a, b",007,,\n,,,,\n\n,"two\nlines",5" disk\n'],
    ["with row numbers", ',question,answer\n0,"a, b",007\n1,"two\nlines",5" disk\n'],
    ["with padding", 'question, answer\n"a, b", 007\n"two\nlines", "5"" disk"\n'],
    ["with its header repeated", 'question,answer\n"a, b",007\nquestion,answer\n"two\nlines",5" disk\n'],
  ])("%s", (_, text) => {
    expect(csv(text)).toEqual([pair("a, b", "007"), pair("two\nlines", '5" disk')]);
  });
});

test.each([
  ['q,a\n"x\ny",1\nx,y,z\n', "Line 4 has a value in column 3"],
  ["q,a\nx,y\nTotal\n", "Line 3 has 1 of the 2 cells"],
  ["q,a,n\nx,y,1\nz,w,2\nTotal,,3\n", "Line 4 looks like a row of totals"],
  ["q,a,n\n,,ms\nx,y,1\nz,w,2\n", "Line 2 looks like a row of units"],
  ["q,q\nx,y\n", 'two columns "q"'],
  ['q,a\n"x,y\n', "not valid CSV"],
  ['q,a\n"x,1\n"y",2\n', "not valid CSV"],
  ["Title\nq;a\nx;y\n", "The first row has one cell"],
  ["Title,\nq,a\nx,y\n", "header on line 1 does not name"],
  ["a,b;c\n1,2;3\n", "split the rows evenly"],
  ["q,a\n", "no examples"],
  ["q\0,\0a\0", "NUL bytes"],
  ["input:json\n{oops\n", "Line 2, column input:json is not valid JSON"],
])("the CSV %j is refused with its cause", (text, message) => {
  expect(() => csv(text)).toThrow(message);
});

test("options settle what a file leaves open", () => {
  expect(csv("Title\nquestion;answer\nx;y\n", { headerLine: 2 })).toEqual([pair("x", "y")]);
  expect(csv("q\na, b\nc, d\n", { delimiter: ";" }).map(({ input }) => input.q)).toEqual(["a, b", "c, d"]);
  expect(csv("a,b,c\n1,2,3\n", { input: ["b"], output: ["a"] })).toEqual([
    { input: { b: "2" }, output: { a: "1" }, metadata: { c: "3" } },
  ]);
  expect(() => csv("a,b\n1,2\n", { input: ["z"] })).toThrow('--input names "z"');
});

test("a column named after a part holds its object or its text", () => {
  expect(csv('Input,output,metadata,splits\n"{""q"":1}",{x},,"a, b"\n')).toEqual([
    { input: { q: 1 }, output: { output: "{x}" }, metadata: {}, splits: ["a", "b"] },
  ]);
});

test("JSON Lines may be nested, flat or one array, and keep long integers", () => {
  expect(jsonl('{"input":{"question":"x"},"output":{"answer":"y"}}\r\n\r\n{"question":"x","answer":"y"}')).toEqual([
    pair("x", "y"),
    pair("x", "y"),
  ]);
  expect(jsonl('[{"question": 12345678901234567891, "answer": 1.5}]')).toEqual([pair("12345678901234567891", 1.5)]);
  expect(() => jsonl('{"q":1}\n\n{"q":')).toThrow("Line 3 is not valid JSON");
  expect(() => jsonl('{"q":"\\u0000"}')).toThrow("Line 1: input: It holds a NUL");
});

test("no exported cell starts a formula", () => {
  const examples = ["=1+1", "+1", "-1", "@A1", " =1", "\t1", "'=1"].map((q) => ({ input: { q, n: -1 } }));
  const cells = parse([...writeExampleFile(examples, "csv")].join(""), { bom: true, from: 2 }).flat();
  expect(cells.filter((cell) => cell.startsWith("'"))).toHaveLength(14);
});

test("text that a spreadsheet would rewrite is guarded, and other text is left alone", () => {
  const rewritten = [
    "007",
    "1e5",
    "1.50",
    "12345678901234567",
    "1/2",
    "2026-01-15",
    "9:30 am",
    "50%",
    "$5",
    "(5)",
    "MARCH1",
    "5 Jan",
    "true",
  ];
  const kept = ["42", "0.5", "5 apples", "May I?", "2026-01-15T09:00:00Z", "00f067aa0ba902b7", "'quoted'"];
  const examples = [...rewritten, ...kept].map((q) => ({ input: { q }, output: {}, metadata: {} }));
  const file = [...writeExampleFile(examples, "csv")].join("").slice(1);
  expect(parse(file, { from: 2 }).flat()).toEqual([...rewritten.map((text) => `'${text}`), ...kept]);
  expect(csv(file)).toEqual(examples);
});

test.each(["csv", "jsonl"] as const)("importing an exported %s file gives the same examples", (format) => {
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom(..."a01,;|\t\"'=- \r\n{}.é"), maxLength: 6 }),
    fc.constantFrom("input.q", "a:json", "__proto__", "5"),
  );
  const value = fc.oneof({ weight: 6, arbitrary: text }, fc.integer(), fc.constant(null), fc.array(text));
  const object = fc.dictionary(fc.oneof({ weight: 4, arbitrary: fc.constant("q") }, text), value, { maxKeys: 2 });
  const example = fc.record({
    input: object,
    output: object,
    metadata: object,
    splits: fc.constantFrom(undefined, ["a,b"]),
  });
  fc.assert(
    fc.property(fc.array(example, { minLength: 1, maxLength: 3 }), (generated) => {
      const examples = JSON.parse(JSON.stringify(generated));
      const file = new TextDecoder().decode(Buffer.from([...writeExampleFile(examples, format)].join("")));
      expect(readExampleFile(file, { format }).examples).toEqual(examples);
    }),
    { seed: 1, numRuns: 300 },
  );
});
