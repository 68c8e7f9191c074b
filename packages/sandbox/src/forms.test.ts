import { afterAll, describe, expect, test } from "vitest";
import { openHarness } from "./testing/harness.ts";

const app = openHarness();
afterAll(() => app.sandbox.close());

describe("the forms that a model writes", () => {
  test.each([
    "return 2",
    "```ts\nreturn 2\n```",
    "```\nreturn 2\n```\n",
    "```javascript\r\nconst a = 2\r\nreturn a\r\n```",
    "~~~js\nreturn 2\n~~~",
    "```ts return 2```",
    "```ts\nreturn 2```",
    "```ts\nreturn 2",
    "Here is the program:\n```ts\nreturn 2\n```\nIt gives:\n```json\n2\n```",
    "Code:\n```ts\nreturn 2\n```",
    "```ts\nconst a = 1\n```\nand then\n```ts\nreturn a + 1\n```",
    "```ts\nconst s = '```'\nreturn s.length - 1\n```",
    "/*\n```ts\nreturn 3\n```\n*/\nreturn 2",
    "\uFEFF#!/usr/bin/env node\nreturn 2",
    "async () => 2",
    "async (): Promise<number> => 2",
    "async () => { return 2 };",
    "async function () { return 2 }",
    "function () { return 2 }",
    "export default async () => 2",
    "export default (async () => 2);",
    "export default async function () { return two }\nconst two = 2",
    "export default async function main() { return 2 }",
    "const run = () => 2; export default run",
    "export default 2",
    "export default await echo(2)",
    "module.exports = async () => 2",
    "export async function main() { return 2 }",
    "export const a = 2; export {}; a",
    "async function main() { return 2 }",
    "async function main() { return helper() }\nfunction helper() { return 2 }",
    "function helper() { return 2 }\nasync function answer() { return helper() }",
    "async function answer() { return helper() }\nfunction helper() { return 2 }",
    "const main = async () => 2",
    "async function main() { return 2 }\nconsole.log(1)",
    "const f = () => 2; f",
    "function main(n = 0) { return n < 2 ? main(n + 1) : n }",
    "(async()=>2)()",
    "const a=1; a+1",
    "const a = 1\na + 1 // the sum",
    "const a = 2; function unused() { return 3 }; a",
    "const a = 2; a; function unused() { return 3 }",
    "if (1 > 2) { 1 } else { 2 }",
    "try { null.x } catch { 2 }",
    "await echo(2)",
    "x = 2; return x",
    "import type { Row } from './row'; return 2 as Row",
    "namespace Shapes { export interface A { n: number } }\nconst a: Shapes.A = { n: 2 }; return a.n",
    "return new Set<number>([1, 2]).size",
    "return await echo<number>(2)",
    "const a = 1, b = 0; return a < 2 && 3 > (b) ? 2 : 0",
    "const input = 2; const echo = input; return echo",
    "enum K{A}; interface R{n:number}; const r:R={n:(true?1:2)}; return r.n+K.A+1",
    "return ({import(){return 2}}).import()",
    "return ({require: (n) => n}).require(2)",
    "return \"import x from 'y'\".length - 15",
    "return (async()=>2)()",
    "return 2\n```",
    "typescript\nreturn 2",
    "```ts\n1 + 1\n```\nIt gives:\n```\n[3]\n```",
    "async function main() { return 2 }\nvoid main();",
    "Date.now = () => 0; await sleep(2); return 2",
    "return (await Promise.all([2].map(echo)))[0]",
    "const two = async () => 2; return nested({ code: two.toString() })",
  ])("%j gives 2", async (code) => {
    expect(await app.value(code)).toBe(2);
  });

  test.each(["{ a: 1, b: 2 }", "const a = 1, b = 2;\n{ a, b }"])("%j gives the object", async (code) => {
    expect(await app.value(code)).toEqual({ a: 1, b: 2 });
  });

  test.each([
    "MAIN",
    "MAIN; main()",
    "MAIN; await main();",
    "MAIN; return main()",
    "MAIN; main().catch(console.error)",
    "MAIN; const result = await main(); result",
    "main(); MAIN",
    "export default MAIN; main()",
    "MAIN; export default main; await main()",
  ])("main runs once in %j", async (form) => {
    const outcome = await app.run(form.replace("MAIN", "async function main() { await echo({}); return 2 }"));
    expect(outcome).toMatchObject({ json: "2", calls: [{ tool: "echo" }] });
  });

  test("a spare helper is not taken for the program", async () => {
    const outcome = await app.run("const row = await echo(1);\nasync function undo() { await echo(2) }");
    expect(outcome.calls).toHaveLength(1);
  });

  test("a function that is the program gets the input", async () => {
    expect(await app.value("async ({ n }) => n + input.n", { input: { n: 2 } })).toBe(4);
    expect(await app.value("return typeof input")).toBe("undefined");
  });

  test("a program with no value and no logs says so", async () => {
    const outcome = await app.run("const a = 1");
    expect(outcome).toMatchObject({ ok: true, notices: [expect.stringContaining("no value")] });
    expect(outcome).not.toHaveProperty("json");
    expect(await app.run("console.log(1)")).toMatchObject({ logs: ["1"], notices: [] });
    expect(await app.run("return null")).toMatchObject({ json: "null", notices: [] });
  });
});

describe("errors name the line as sent and the fix", () => {
  test.each([
    ["const a = 1;\nnull.x", "runtime", 2, "null.x"],
    ["Text\n\n```ts\ninterface A {\n  n: number\n}\nthrow new Error('x')\n```", "runtime", 7, "throw new Error('x')"],
    ["export\ndefault async () => {\r\n  await mcp.up.fails({})\r\n}", "upstream", 3, "await mcp.up.fails({})"],
    ["const s = '\u2028';\nthrow new Error('x')\n1", "runtime", 2, "throw new Error('x')"],
    ["```ts\nconst a: number = 1\nconst b = ;\n```", "syntax", 3, "const b = ;"],
    ["const a = 1\nconst a = 2", "syntax", 2, "const a = 2"],
    ["if (1) {\n", "syntax", 1, "if (1) {"],
    ["1\n}); (async () => {", "syntax", 2, "}); (async () => {"],
    ["1\nnamespace N { export const a = 1 }\nN.a", "syntax", 2, "namespace N { export const a = 1 }"],
    ["\nJSON.parse('{')", "runtime", 2, "JSON.parse('{')"],
  ])("%j", async (program, code, line, source) => {
    expect(await app.error(program)).toMatchObject({ code, line, source });
  });

  test.each([
    ['import fs from "fs"', /searchTools/],
    ['import fs from "fs"; const a: number = 1', /searchTools/],
    ['await import("fs")', /searchTools/],
    ['export * from "fs"', /searchTools/],
    ['require("fs")', /no modules/],
    ["process.env", /no modules/],
    ['await fetch("http://example.invalid")', /mcp\.server\.tool/],
    ["def main():\n  return 1", /Python/],
    ["import json\nprint(json.dumps(1))", /Python/],
    ["```python\nrows = [r for r in x]\n```", /Python/],
    ["print(1)", /Python/],
    ["SELECT count(*) FROM spans", /executeSql/],
    ["list_rows({count: 1})", /Did you mean listRows/],
    ["const total = 1; return totl", /Did you mean total/],
    ["up.search({})", /mcp\.up\./],
    ["Object.keys(mcp.up)", /searchTools/],
    ["mcp.echo({})", /no mcp before/],
    ["const echo = await echo(1)", /hides the tool/],
    ["db.query('SELECT 1')", /executeSql/],
    ["-- count\nSELECT 1", /executeSql/],
    ["function f() { const r = await echo(1) }", /async functions/],
    ["const r: number[] = [1].map((x: number) => await echo(x))", /async functions/],
    ["echo('SELECT 1\nFROM t')", /backticks/],
    ["echo('WHERE kind = 'LLM'')", /backticks/],
    ["const a = 1;\\nreturn a", /escaped twice/],
    ["try { await mcp.up.fails({}) } catch (e) { throw new Error('Failed: ' + e.message) }", /Ask nicely/],
  ])("%j says what to do instead", async (code, hint) => {
    expect(await app.error(code)).toMatchObject({ line: expect.any(Number), hint: expect.stringMatching(hint) });
  });

  test("a syntax error quotes where in its line the parser stopped", async () => {
    expect((await app.error("const a: number = 1; echo(a b); return 1")).message).toContain("at: b); return 1");
  });

  test("a variable of an earlier run is gone, and the error says why", async () => {
    await app.run("const orgId = 5; var old = 1; globalThis.kept = 1; Object.prototype.marked = 1; Math.max = null");
    expect((await app.error("return orgId")).hint).toMatch(/do not carry over/);
    expect(await app.value("[typeof old, typeof kept, typeof {}.marked, Math.max(1)]")).toEqual([
      ...Array(3).fill("undefined"),
      1,
    ]);
  });

  test.each([
    ["throw 'no'", "The program threw no"],
    ["throw { status: 4 }", 'The program threw {"status":4}'],
    ["throw new Error('outer', { cause: new RangeError('inner') })", "Error: outer\nCaused by RangeError: inner"],
    ["throw Object.assign(new Error('mine'), { code: 'timeout' })", "Error: mine"],
    ["const f = () => f(); f()", "RangeError: Maximum call stack size exceeded"],
    ["setTimeout(() => { throw new Error('late') }, 1); await sleep(50)", "Error: late"],
  ])("%j is shown", async (code, message) => {
    expect(await app.error(code)).toMatchObject({ code: "runtime", message });
  });

  test("deep nesting is a syntax error", async () => {
    expect(await app.error(`${"[".repeat(50_000)}${"]".repeat(50_000)}`)).toMatchObject({ code: "syntax" });
  });
});
