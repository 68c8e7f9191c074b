import { afterAll, describe, expect, test } from "vitest";
import { openHarness } from "./testing/harness.ts";

const app = openHarness();
afterAll(() => app.sandbox.close());

describe("values", () => {
  test.each([
    ["new Map([[1, { a: 2 }]])", [[1, { a: 2 }]], "value: a Map"],
    ["{ tags: new Set(['a']) }", { tags: ["a"] }, "value.tags: a Set"],
    ["[NaN]", ["NaN"], "value[0]: NaN"],
    ["{ 'a b': -Infinity }", { "a b": "-Infinity" }, 'value["a b"]: -Infinity'],
    ["2n ** 64n", "18446744073709551616", "BigInt"],
    ["5n", 5, "BigInt"],
    ["{ a: undefined, b: 1 }", { b: 1 }, "value.a: undefined"],
    ["[undefined, , 1]", [null, null, 1], "value[0], value[1]: undefined"],
    ["(() => { const a = { n: 1 }; a.self = a; return a })()", { n: 1, self: "[Circular]" }, "value.self: a cycle"],
    ["{ f() {} }", { f: "[Function f]" }, "a function"],
    ["Symbol('s')", "Symbol(s)", "a symbol"],
    ["/a/g", "/a/g", "RegExp"],
    ["new Date(NaN)", "Invalid Date", "invalid Date"],
    ["new Uint8Array([1, 2])", [1, 2], "Uint8Array"],
    ["new Uint8Array([1]).buffer", [1], "ArrayBuffer"],
    ["new Map([[1, 2]]).keys()", [1], "iterator"],
    ["[1, 2].values().map(async (n) => n)", [1, 2], "iterator"],
    ["[new Set([1]).values(), Promise.resolve(2)]", [[1], 2], "iterator"],
    ["new (class Totals { #n = 1 })()", "[Totals]", "a Totals"],
    ["new WeakMap()", "[WeakMap]", "WeakMap"],
    ["Object.assign([], { total: 3 })", { total: 3 }, "named properties"],
    ["{ [Symbol('s')]: 1, a: 2 }", { a: 2 }, "symbol"],
    ["{ server: mcp.up }", { server: "[mcp.up]" }, "namespace"],
    ["Array(10).fill(NaN)", Array(10).fill("NaN"), "and 7 more"],
  ])("%s is shown with a notice", async (expression, value, notice) => {
    expect(await app.run(`return ${expression}`)).toMatchObject({
      json: JSON.stringify(value),
      notices: [expect.stringContaining(notice)],
      calls: [],
    });
  });

  test.each([
    ["new Date(0)", "1970-01-01T00:00:00.000Z"],
    ["new TypeError('x')", { name: "TypeError", message: "x" }],
    ["new (class { a = 1 })()", { a: 1 }],
    ["{ toJSON: () => 5 }", 5],
    ["Object.groupBy([1, 2], (n) => n % 2)", { 0: [2], 1: [1] }],
    ["(() => { const a = { n: 1 }; return [a, a] })()", [{ n: 1 }, { n: 1 }]],
    ["[1, 2].map(async (n) => ({ n: echo(n) }))", [{ n: 1 }, { n: 2 }]],
    ["'é😀\\ud800\\0'", "é😀\ud800\0"],
    ["JSON.parse('{\"__proto__\": 1}')", JSON.parse('{"__proto__": 1}')],
  ])("%s needs no notice", async (expression, value) => {
    expect(await app.run(`return ${expression}`)).toMatchObject({ json: JSON.stringify(value), notices: [] });
  });

  test("a getter that throws, or a promise that rejects, fails the run", async () => {
    expect((await app.error("return { get a() { throw new Error('no') } }")).message).toBe("Error: no");
    expect((await app.error("return [mcp.up.fails({})]")).code).toBe("upstream");
  });

  test("large text crosses whole in both directions", async () => {
    expect(await app.value("const s = 'é😀x'.repeat(500_000); return (await echo({ s })).s === s")).toBe(true);
  });

  test("a program that changes the built-ins still ends with valid JSON or an error", async () => {
    expect(await app.value("JSON.stringify = () => '{'; return { a: 1 }")).toEqual({ a: 1 });
    expect(await app.error("Object.prototype.toJSON = () => 5; throw new Error('x')")).toMatchObject({
      code: "runtime",
    });
    const tampered =
      "Object.prototype.toJSON = () => undefined; String.prototype.slice = () => '{'; await echo({a: 1})";
    expect(await app.run(tampered)).toHaveProperty("ok");
    expect(await app.value("1")).toBe(1);
  });
});

describe("logs", () => {
  test("values are shown truthfully, and logging uses nothing up", async () => {
    const outcome = await app.run(`
      const keys = [1].values();
      console.log("a", 1n, undefined, NaN, { s: new Set([1]) }, new Error("x"), keys);
      console.warn("%s of %d", "one", 2);
      console.table([{ a: 1 }]);
      console.log(mcp.up, \`\${mcp}\`);
      return [...keys]`);
    expect(outcome).toMatchObject({
      json: "[1]",
      logs: [
        'a 1n undefined NaN {"s":[1]} Error: x "[Array Iterator]"',
        "[warn] one of 2",
        '[{"a":1}]',
        '"[mcp.up]" [mcp]',
      ],
      notices: expect.arrayContaining(["The logs show a Set as an array."]),
    });
  });

  test("a flood is cut, and the notice counts what was dropped", async () => {
    const { logs, notices } = await app.run("for (let i = 0; i < 5000; i++) console.log(i)");
    expect(logs).toHaveLength(1000);
    expect(notices.join()).toContain("4000 later log lines");
    const long = await app.run("console.log('x'.repeat(1e6))");
    expect(long.logs[0].length).toBeLessThan(1e6);
    expect(long.notices.join()).toContain("cut");
  });
});

describe("globals", () => {
  test.each([
    "btoa('é') + atob('aGk=')",
    "[...new TextEncoder().encode('é😀')]",
    "new TextEncoder().encodeInto('aé😀', new Uint8Array(5))",
    "new TextDecoder().decode(new TextEncoder().encode('xé😀').subarray(1))",
    "(() => { const d = new TextDecoder(); return d.decode(Uint8Array.of(195), { stream: true }) + d.decode(Uint8Array.of(169)) })()",
    "new TextDecoder('utf-16le').decode(Uint8Array.of(97, 0).buffer)",
    "(() => { try { atob('*') } catch (e) { return e.name } })()",
    "(() => { try { new URL('nope') } catch (e) { return e instanceof TypeError } })()",
    "(({ host, pathname, origin, hash }) => [host, pathname, origin, hash])(new URL('../a b#c', 'https://bücher.example:8/x/y/z'))",
    "(() => { const u = new URL('http://a.example/?q=1&q=2'); u.searchParams.set('q', 'a b'); u.searchParams.append('r', '&'); u.port = '81'; return [u, u.searchParams.getAll('q')] })()",
    "(() => { const u = new URL('http://a.example/'), p = u.searchParams; u.search = 'b=1&a=2'; p.sort(); p.delete('c'); return [...p, u.href] })()",
    "[String(new URLSearchParams({ a: 1 })), URL.canParse('x')]",
    "(() => { const a = { m: new Map([[1, new Date(5)]]) }; a.a = a; const b = structuredClone(a); return [b !== a, b.a === b, b.m.get(1)] })()",
    "[crypto.randomUUID().length, typeof performance.now(), Date.now() > 1e12]",
  ])("%s gives what Node gives", async (expression) => {
    const expected = JSON.stringify(new Function(`return ${expression}`)());
    expect(await app.run(`return ${expression}`)).toMatchObject({ json: expected });
  });

  test("timers fire in order, and a cleared one does not", async () => {
    const code = `
      const seen = [];
      setTimeout((n) => seen.push(n), 200, 3);
      setTimeout(() => seen.push(2));
      clearTimeout(setTimeout(() => seen.push("cleared"), 1));
      queueMicrotask(() => seen.push(1));
      await sleep(201);
      await new Promise((done) => { let n = 0; const id = setInterval(() => { seen.push("tick"); if (++n === 2) { clearInterval(id); done() } }, 1) });
      return seen`;
    expect(await app.value(code)).toEqual([1, 2, 3, "tick", "tick"]);
  });

  test("a near timer is awaited, a far one is named, and the loser of a race is neither", async () => {
    expect(await app.run("setTimeout(() => console.log('late'), 5); return 1")).toMatchObject({ logs: ["late"] });
    expect((await app.run("setTimeout(() => {}, 1e10); return 1")).notices.join()).toContain("a timer pending");
    const race = "return Promise.race([echo(1), sleep(900).then(() => console.log('lost'))])";
    expect(await app.run(race)).toMatchObject({ json: "1", notices: [], logs: [] });
    const beside = "setTimeout(() => console.log('kept'), 200); await Promise.race([echo(1), sleep(900)])";
    expect(await app.run(beside)).toMatchObject({ logs: ["kept"] });
  });

  test("nothing of the host is reachable", async () => {
    const code = `
      const error = await mcp.up.fails({}).catch((e) => e);
      let webError; try { new URL("x") } catch (e) { webError = e }
      const objects = [globalThis, echo, mcp.up.search, console.log, setTimeout, URL, error, webError, input, await echo({})];
      return {
        names: [typeof process, typeof require, typeof fetch, typeof Buffer, typeof WebAssembly, typeof SharedArrayBuffer],
        foreign: objects.filter((o) => o.constructor.constructor !== Function).length,
        stacks: /file:|node:/.test(error.stack + webError.stack),
      }`;
    expect(await app.value(code, { input: {} })).toEqual({
      names: Array(6).fill("undefined"),
      foreign: 0,
      stacks: false,
    });
  });
});
