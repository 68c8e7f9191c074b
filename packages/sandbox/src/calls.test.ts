import { localCaller } from "@spangate/core";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { openHarness } from "./testing/harness.ts";

const app = openHarness({ programCalls: 100 });
afterAll(() => app.sandbox.close());
beforeEach(() => {
  app.written.length = 0;
  Object.assign(app.waits, { most: 0, aborted: 0 });
});

const GARBAGE = "for (let i = 0; i < 1e6; i++) globalThis.junk = [i]; return 1";
const outcomes = ({ calls }) => calls.map((call) => call.outcome);

describe("calling tools", () => {
  test.each([
    "listRows(1, 'a')",
    "listRows({ count: 1, label: 'a' })",
    "listRows(1, 'a', { from: 0 })",
    "listRows(1n, 'a', undefined)",
    "callTool('list-rows', { count: 1, label: 'a', from: undefined })",
    "globalThis['list' + 'Rows'](1, 'a')",
  ])("%s reaches the tool", async (call) => {
    const outcome = await app.run(`return ${call}`);
    expect(outcome).toMatchObject({ json: '{"rows":[{"id":0,"label":"a"}]}' });
    expect(outcome.calls).toMatchObject([{ tool: "listRows", effect: "read", outcome: "done", resultBytes: 31 }]);
    expect(JSON.parse(outcome.calls[0].input)).toMatchObject({ count: 1, label: "a" });
  });

  test("a tool named then is called only on purpose", async () => {
    const outcome = await app.run(`
      const up = await mcp.up;
      JSON.stringify(await mcp);
      return [await up["get-profile"]({}), await mcp.up["then"]({})]`);
    expect(outcome).toMatchObject({ json: '["get-profile","then"]', calls: { length: 2 } });
  });

  test.each([
    ["echo({ a: [NaN] })", "a[0] is NaN"],
    ["echo({ a: [undefined] })", "a[0] is undefined"],
    ["echo({ id: Promise.resolve(1) })", "id is a Promise"],
    ["echo(new Map())", "The argument is a Map"],
    ["mcp.up.search('a', 'b')", "one object"],
    ["listRows(1, 'a', 3)", "(count, label)"],
  ])("%s is refused, not changed", async (call, message) => {
    const error = await app.error(`\nawait ${call}`);
    expect(error).toMatchObject({ code: "invalid_input", line: 2, message: expect.stringContaining(message) });
  });

  test("a failed call throws an ordinary Error", async () => {
    expect(await app.value("try { await mcp.up.fails({}) } catch (e) { return [e instanceof Error, e] }")).toEqual([
      true,
      { name: "Error", message: "mcp.up.fails said no.", code: "upstream", tool: "mcp.up.fails", hint: "Ask nicely." },
    ]);
  });

  test("a wrong parameter is named, with the valid ones and the signature", async () => {
    const error = await app.error('return await mcp.up.search({query:"x", kind:"repos"})');
    expect(error).toMatchObject({ code: "invalid_input", tool: "mcp.up.search", line: 1 });
    expect(error.message).toContain('"kind"');
    expect(error.hint).toContain("query: string");
  });

  test("a caller limited to projects learns nothing of upstream tools", async () => {
    const caller = { ...localCaller, projects: ["a"] };
    for (const name of ["search", "absent"]) {
      const outcome = await app.run(`await mcp.up.${name}({})`, { caller });
      expect(outcome.error.code).toBe("forbidden");
      expect(outcome.calls[0].effect).toBeUndefined();
    }
    expect((await app.error("up.search({})", { caller })).hint).not.toContain("mcp.up");
  });

  test("calls overlap up to the limit, and the rest queue", async () => {
    await app.value("await Promise.all(Array.from({ length: 40 }, () => wait({ ms: 30 })))");
    expect(app.waits.most).toBe(16);
    await app.value("await Promise.all([...Array(40).keys()].map(id => mcp.up.write({id})))");
    expect(app.written).toEqual([...Array(40).keys()]);
  });

  test("the last call within the limit runs, and one more ends the run even if it is caught", async () => {
    expect((await app.run("for (let i = 0; i < 100; i++) await echo(i)")).ok).toBe(true);
    for (const code of ["for (;;) try { await echo(1) } catch {}", "for (;;) echo(1)"]) {
      expect((await app.error(code)).message).toContain("limits.programCalls");
    }
  });
});

describe("no false success", () => {
  test.each([
    ['mcp.up.fails({}); return "done"', "upstream"],
    ["[1].forEach(async () => { await mcp.up.fails({}) }); return 1", "upstream"],
    ["mcp.up.fails({}).then(() => {}); return 1", "upstream"],
    ["echo({ a: NaN }); return 1", "invalid_input"],
    ["Promise.reject(new Error('x')); return 1", "runtime"],
    ["Promise.reject('x'); return 1", "runtime"],
    [`[1].forEach(async (n) => n.a.b); ${GARBAGE}`, "runtime"],
    ["Promise.reject({ a: 1 }); return 1", "runtime"],
    [
      "const [a, b] = [0, 1].map(() => mcp.up.fails({})); await sleep(30); await a.catch(() => {}); return 1",
      "upstream",
    ],
    [`async function f() { null.x } true && f(); ${GARBAGE}`, "runtime"],
    [`const p = echo(1); (async () => { await p; null.x })(); await p; ${GARBAGE}`, "runtime"],
    [`(() => { const jobs = [1].map(async (n) => n.a.b) })(); ${GARBAGE}`, "runtime"],
    [`(() => new (class { async run() { null.x } })().run())(); ${GARBAGE}`, "runtime"],
    [`(() => Promise.resolve().then(() => null.x))(); await null; ${GARBAGE}`, "runtime"],
    [`(() => Promise.withResolvers().reject(1))(); ${GARBAGE}`, "runtime"],
    ["const a = Promise.reject(1), b = Promise.reject(2); await sleep(1); await a.catch(() => {})", "runtime"],
    ["Promise.resolve(mcp.up.fails({})); return 1", "upstream"],
    ["(async function* () { null.x })().next(); return 1", "runtime"],
  ])("%s fails", async (program, code) => {
    const error = await app.error(program);
    expect(error).toMatchObject({ code, hint: expect.stringContaining("Nothing awaited") });
    expect(error.message).not.toContain("isolated-vm");
  });

  test.each([
    "await Promise.allSettled([mcp.up.fails({})])",
    "mcp.up.fails({}).catch(() => {})",
    "try { await Promise.all([mcp.up.fails({}), mcp.up.fails({})]) } catch {}",
    "const late = mcp.up.fails({}); await wait({ ms: 20 }); try { await late } catch {}",
    "const jobs = [1, 2, 3].map(async () => { await mcp.up.fails({}) }); await sleep(30); await Promise.allSettled(jobs)",
    "const late = Promise.reject('x'); await sleep(1); await late.catch(() => {})",
    "const late = Promise.reject({}); await sleep(1); await late.catch(() => {})",
  ])("%s is handled", async (code) => {
    expect(await app.value(`${code}; return 1`)).toBe(1);
  });

  test("calls that nothing awaits are finished", async () => {
    await app.value("[1,2].forEach(async id => { await wait({ ms: 5 }); await mcp.up.write({id}) })");
    expect(app.written.toSorted()).toEqual([1, 2]);
  });

  test("a value that was taken before unawaited work ended has a notice", async () => {
    const add = "let n = 0; const add = async (by) => { n += await echo(by) };";
    expect((await app.run(`${add} [1].forEach(add); return n`)).notices).toEqual([
      expect.stringContaining("still running"),
    ]);
    expect(await app.run(`${add} await add(1); return n`)).toMatchObject({ json: "1", notices: [] });
  });

  test("a promise that cannot settle is an error, not a wait", async () => {
    expect((await app.error("await echo(1); await new Promise(()=>{})")).message).toContain("never settle");
  });
});

describe("the account of writes", () => {
  test("a failure waits for the writes in flight and starts no others", async () => {
    const outcome = await app.run(`
      await save({ id: -1 });
      for (let id = 0; id < 20; id++) save({ id, ms: 300 });
      await sleep(20);
      throw new Error("x")`);
    expect(outcomes(outcome)).toEqual([...Array(17).fill("done"), ...Array(4).fill("not_started")]);
    expect(outcome.calls.at(-1).effect).toBe("write");
    expect(app.written).toHaveLength(17);
  });

  test("a write is failed, not started or unknown according to how it ended", async () => {
    const outcome = await app.run(
      `for (const input of [{ id: 1, fail: "conflict" }, { id: "x" }, { id: 1, fail: "timeout" }]) await save(input).catch(() => {});
       await remove({ id: 1 }).catch(() => {});
       await save({ id: 1, ms: 60_000 })`,
      { timeoutMs: 1000 },
    );
    expect(outcome.error.code).toBe("timeout");
    expect(outcomes(outcome)).toEqual(["failed", "not_started", "unknown", "not_started", "unknown"]);
  });

  test("onWrite hears of a write before it starts and after it ends, and not of reads", async () => {
    const heard = [];
    const onWrite = async (calls) => void heard.push([calls.at(-1).outcome, app.written.length]);
    await app.value("await echo(1); await save({ id: 1 })", { onWrite });
    expect(heard).toEqual([
      ["unknown", 0],
      ["done", 1],
    ]);
  });

  test("cancelling a run stops its calls", async () => {
    const cancel = new AbortController();
    const running = app.error("await wait({ ms: 60_000 })", { signal: cancel.signal });
    await vi.waitFor(() => expect(app.waits.now).toBe(1), 20_000);
    cancel.abort();
    expect((await running).code).toBe("cancelled");
    expect(await app.run("1")).toMatchObject({ json: "1", logs: [], notices: [] });
    await vi.waitFor(() => expect(app.waits.aborted).toBe(1));
    expect(await app.run("await echo(1)", { signal: cancel.signal })).toMatchObject({ ok: false, calls: [] });
  });
});

describe("programs that run programs", () => {
  test("the child gets its input, and its calls and logs join the parent's", async () => {
    const outcome = await app.run("nested({ code: 'console.log(input); save({ id: input })', input: 7 })");
    expect(outcome).toMatchObject({ json: '{"id":7}', logs: ["7"], calls: [{ tool: "nested" }, { tool: "save" }] });
  });

  test("the logs of many children are bounded together", async () => {
    const outcome = await app.run(
      "for (const n of [1, 2]) await nested({ code: 'for (let i = 0; i < 600; i++) console.log(i)' })",
    );
    expect(outcome).toMatchObject({ logs: { length: 1000 }, notices: [expect.stringContaining("dropped")] });
  });

  test("the child's failure is an error that the parent can catch", async () => {
    const code = "nested({ code: '\\nawait mcp.up.fails({})' }).catch((e) => [e.code, e.message])";
    expect(await app.value(code)).toEqual(["upstream", expect.stringContaining("line 2")]);
  });

  test("the child shares the parent's calls and time, and recursion is bounded", async () => {
    const loop = "for (let i = 0; i < 60; i++) await echo(i)";
    expect((await app.error(`${loop}; await nested({ code: "${loop}" })`)).message).toContain("limits.programCalls");
    expect((await app.error("await nested({ code: 'for (;;);' }).catch(() => {})", { timeoutMs: 400 })).code).toBe(
      "timeout",
    );
    const again = "nested({ code: input, input })";
    expect((await app.error(again, { input: again })).message).toContain("deep");
  });
});

test("a call with no program has the same account and limits, and needs no worker", async () => {
  await using direct = openHarness();
  expect(await direct.call("save", { input: { id: 1 } })).toMatchObject({
    json: '{"id":1}',
    calls: [{ outcome: "done" }],
  });
  expect(await direct.call("mcp.up.fails")).toMatchObject({ error: { code: "upstream", tool: "mcp.up.fails" } });
  expect(await direct.call("remove", { input: { id: 2 }, approve: async () => {} })).toMatchObject({ ok: true });
  const late = await direct.call("save", { input: { id: 3, ms: 60_000 }, timeoutMs: 20 });
  expect(late).toMatchObject({ error: { code: "timeout" }, calls: [{ outcome: "unknown" }] });
  expect(direct.sandbox.stats()).toMatchObject({ workers: 0, running: 0 });
  expect(await direct.call("nested", { input: { code: "1 + 1" } })).toMatchObject({ json: "2" });
});
