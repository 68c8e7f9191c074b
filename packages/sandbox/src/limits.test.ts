import { afterAll, expect, test } from "vitest";
import { openHarness } from "./testing/harness.ts";

const app = openHarness({ programHeapMb: 32, resultBytes: 1_000_000 });
afterAll(() => app.sandbox.close());

test.each([
  "for (;;);",
  "await echo(1); for (;;);",
  "for (;;) await null",
  "for (;;) await sleep(1)",
  "/(a+)+$/.test('a'.repeat(60) + '!')",
  "(7n ** 300_000_000n).toString().length",
  "return { get a() { for (;;); } }",
  "throw { get message() { for (;;); } }",
])("%s ends at its deadline with its logs, and the next run works", async (code) => {
  const outcome = await app.run(`console.log("before"); ${code}`, { timeoutMs: 300 });
  expect(outcome).toMatchObject({
    error: { code: "timeout", message: expect.stringContaining("300 ms") },
    logs: ["before"],
  });
  expect(await app.value("1")).toBe(1);
});

test.each([
  "const m = new Map(); for (let i = 0; ; i++) m.set(i, { i })",
  "const o = {}; for (let i = 0; ; i++) o['k' + i] = i",
  "Array.from({ length: 1e8 })",
  "Array(1e8).fill(0).length",
  "const all = []; for (;;) all.push(new Array(1e5).fill(1))",
  "const all = []; for (;;) all.push(new Uint8Array(1e7))",
  "let s = 'x'; for (;;) { s += s; s.indexOf('y') }",
  "let s = 'x'; for (;;) s += s",
  "return 'x'.repeat(4e8)",
  "new ArrayBuffer(1e9, { maxByteLength: 2e9 })",
  "new (new Uint8Array().buffer.constructor)(1e9, { maxByteLength: 2e9 })",
  "new WebAssembly.Memory({ initial: 20_000 })",
  "const s = 'x'.repeat(1e6); for (;;) wait({ ms: 1000, s })",
])("%s ends with the memory limit named, and the next run works", async (code) => {
  const error = await app.error(code);
  expect(`${error.message} ${error.hint}`).toMatch(/limits\.(programHeapMb|resultBytes)/);
  expect(await app.value("1")).toBe(1);
});

test("a value at the limit passes, and a larger one is refused", async () => {
  expect(await app.value("'x'.repeat(999_998)")).toHaveLength(999_998);
  expect((await app.error("'é'.repeat(500_000)")).message).toContain("limits.resultBytes");
});

test("source at the limit runs, and longer source is refused", async () => {
  const padded = (bytes) => "1//".padEnd(bytes, "x");
  expect(await app.value(padded(256 * 1024))).toBe(1);
  expect((await app.error(padded(256 * 1024 + 1))).message).toContain("limits.programBytes");
});

test("more time than the most is refused", async () => {
  expect(await app.value("1", { timeoutMs: 300_000 })).toBe(1);
  expect((await app.error("1", { timeoutMs: 300_001 })).message).toContain("limits.programMaxTimeoutMs");
});
