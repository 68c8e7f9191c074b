import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { openHarness } from "../testing/harness.ts";

const app = openHarness();
afterAll(() => app.sandbox.close());
beforeEach(() => {
  app.written.length = 0;
});

const WRITE = "await save({ id: 1 });\n";

describe("before the first write", () => {
  test.each([
    ["await sav({ id: 2 })", "runtime", /Did you mean save/],
    ["return { totl }", "runtime", /totl is not defined/],
    ["for (const id of [1]) await fetch(id)", "runtime", /no network/],
    ["function later() { return nope } later()", "runtime", /nope/],
    ["await Promise.all([1].map(async (id) => save({ idd: id })))", "invalid_input", /"idd". Did you mean id/],
    ["await mcp.up.search({ query: 'x', kind: 'repos' })", "invalid_input", /"kind".*query: string/s],
    ["await mcp.up.serch({ query: 'x' })", "not_found", /serch/],
    ["await callTool('list-rws', {})", "not_found", /listRows/],
    ["await save({ id: 'two' })", "invalid_input", /expected number/],
    ["await save({ id: Date.now(), fail: 'nope' })", "invalid_input", /fail cannot be this string/],
    ["await save({ ms: Date.now() })", "invalid_input", /id is missing/],
    ["await listRows('3')", "invalid_input", /count/],
    [
      "const { rows } = await listRows(1); await save({ id: rows[0].label })",
      "invalid_input",
      /id cannot be this string/,
    ],
    ["const result = listRows(1); result.rows.map(String)", "runtime", /Put await/],
    ["if (Date.now()) await saves({ id: 2 })", "runtime", /Did you mean save/],
    ["try { await echo(1); await saves({ id: 2 }) } catch {}", "runtime", /Did you mean save/],
    ["if (Date.now()) await save({ idd: 2 })", "invalid_input", /"idd"/],
    ["try { await save({ idd: 2 }) } catch (e) { console.log(e); throw e }", "invalid_input", /"idd"/],
    ["const args = { idd: 2 }; await save(args)", "invalid_input", /"idd"/],
    ["await saveAll({ items: [1].map((n) => ({ idd: n })) })", "invalid_input", /items\[\] has no key "idd"/],
    ["const result = await listRows(1); result.map(String)", "runtime", /'map' does not exist.*rows/],
    ["for (const row of await listRows(1)) row", "runtime", /rows.*not iterable/],
    ["const [a] = Promise.all([echo(1)])", "runtime", /Put await/],
    ["const { rows } = listRows(1)", "runtime", /Put await/],
    ["const total = 0; total += 1", "runtime", /with let/],
    ["const seen = new Set(); seen.push(1)", "runtime", /'push'/],
    ["const é = '😀'; [é].includs(1)", "runtime", /Did you mean 'includes'/],
  ])("%s stops the program", async (rest, code, text) => {
    const outcome = await app.run(WRITE + rest);
    expect(outcome).toMatchObject({ error: { code, line: 2, source: rest }, calls: [{ outcome: "not_started" }] });
    expect(`${outcome.error.message} ${outcome.error.hint}`).toMatch(text);
    expect(app.written).toEqual([]);
  });

  test("an uncalled main in a fence is checked, and so is a program whose child writes", async () => {
    expect((await app.error(`\`\`\`ts\nasync function main() {\n${WRITE}nope()\n}\n\`\`\``)).line).toBe(4);
    expect((await app.error("await nested({ code: 'save({ id: 1 })' });\nnope()")).line).toBe(2);
    expect(app.written).toEqual([]);
  });

  test.each([
    "const counts = {}; counts.a = 1; counts.f = () => 1; counts.f()",
    "let x = 5; x = 'a'; x.trim()",
    "let id = 'none'; id = 2; await save({ id })",
    "const list = [1]; list.push('a'); list[1].trim()",
    "const list = []; list.first = () => 1; list.first()",
    "const n: string = 2; await save({ id: n })",
    "const fail = ['conflict'][0]; await save({ id: 2, fail }).catch(() => {})",
    "const more = { id: 2 }; await save({ ms: 1, ...more })",
    "total = 0; for (n of [1]) total += n; [a, b] = [1, 2]; a + b",
    "let v = ''; v = await echo(2); v.toFixed(1)",
    "let id = ''; id = await echo(2); await save({ id })",
    "const list = ['a']; list.push(await echo(1)); list[1].toFixed(1)",
    "const list = [1]; Object.assign(list, { top: () => 2 }); list.top()",
    "const args = { id: 2, extra: 1 }; delete args.extra; await save(args)",
    "const args = { ms: 1 }; args.id = 2; await save(args)",
    "if (false) await save({ idd: 2 })",
    "if (Math.random() > 1) await mcp.up.absent({})",
    "try { await saves({ id: 2 }) } catch {}",
    "globalThis.made = 1; made",
    "{ function hoisted() {} } hoisted()",
    "typeof process === 'undefined' || process.env",
    "if (Math.random() > 1) nope()",
    "function never() { nope() } 1",
    "return 1; nope()",
    "try { await save({ idd: 2 }) } catch {}",
    "await save({ idd: 2 }).catch(() => {})",
    "const bad = save({ idd: 2 }); try { await bad } catch {}",
    "const jobs = [1].map(async () => { await save({ idd: 2 }) }); await Promise.allSettled(jobs)",
    "function risky() { nope() } try { risky() } catch {}",
    "const listRows = (text) => text; listRows({ any: 1 })",
    "(({ wait }) => wait('x'))({ wait: String })",
    "function echo2(save) { return save(1, 2, 3) } echo2(String)",
    "(await listRows(1)).extra?.length",
    "new Date() - new Date(); parseInt(5); [1].includes('a')",
    "console.log(new URL('http://a.example'), setTimeout, structuredClone, input, arguments)",
  ])("%s is sloppy but runs", async (rest) => {
    expect(await app.run(WRITE + rest)).toMatchObject({ ok: true });
    expect(app.written[0]).toBe(1);
  });

  test("a program that only reads is not checked", async () => {
    const outcome = await app.run("await echo(1); await echo(2); nope()");
    expect(outcome.calls.map((call) => call.outcome)).toEqual(["done", "done"]);
  });
});

test.each([
  ["const result = await listRows(1);\nreturn result.row.length", /Line 2.*Did you mean 'rows'/],
  [
    "const { rows } = await listRows(1);\nconst name = rows[0].name;\nreturn name.trim()",
    /Line 2.*'name'.*label: string/,
  ],
  ["const result = listRows(1);\nreturn result.rows.length", /Put await/],
  ["const { rows } = listRows(1);\nreturn rows.length", /Put await/],
  ["const result = await listRows(1);\nreturn result.map((row) => row.id)", /'map' does not exist on type '\{ rows/],
])("after a failure, the types explain %j", async (code, hint) => {
  expect((await app.error(code)).hint).toMatch(hint);
});

test("a failure that the types cannot explain shows what the last call gives", async () => {
  expect((await app.error("const result = await listRows(1); return result[0].id")).hint).toMatch(/rows: \{id/);
});

test("a program that gave undefined by mistake is told why", async () => {
  const { notices } = await app.run("const result = await listRows(1); return result.data");
  expect(notices[0]).toMatch(/'data' does not exist.*rows/);
});

test("syntax can be checked without running anything", async () => {
  await app.sandbox.checkSyntax(`const a: number = 1; ${WRITE}`);
  expect(app.written).toEqual([]);
  await expect(app.sandbox.checkSyntax("1\nconst a = ;")).rejects.toMatchObject({
    code: "syntax",
    message: expect.stringContaining("line 2"),
  });
});
