import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultLimits, localCaller, ToolError } from "@spangate/core";
import { describe, expect, test, vi } from "vitest";
import { encodeFrame, frameDecoder } from "../frames.ts";
import { openHarness } from "../testing/harness.ts";
import { createSlots } from "./slots.ts";

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
const caller = (id) => ({ ...localCaller, id });
const FOREVER = "await wait({ ms: 60_000 })";

function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // In a container an orphan may stay a zombie.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe("the pool", () => {
  test("one caller cannot fill it, and it shrinks again", async () => {
    await using app = openHarness({ programWorkers: 4 });
    const cancel = new AbortController();
    const hogs = Array.from({ length: 6 }, () => app.error(FOREVER, { caller: caller("hog"), signal: cancel.signal }));
    await until(() => expect(app.waits.now).toBe(3));
    expect(await app.value("1", { caller: caller("other") })).toBe(1);
    expect(app.sandbox.stats()).toMatchObject({ running: 3, queued: 3 });
    cancel.abort();
    expect((await Promise.all(hogs)).map(({ code }) => code)).toEqual(Array(6).fill("cancelled"));
    await Promise.all([1, 2, 3].map(() => app.value("await wait({ ms: 300 })")));
    await until(() => expect(app.sandbox.stats()).toMatchObject({ workers: 1, running: 0, queued: 0 }));
  });

  test("a short program passes its own caller's endless ones, and a long one still runs once", async () => {
    await using app = openHarness({ programWorkers: 5 });
    const cancel = new AbortController();
    const hogs = Array.from({ length: 6 }, () =>
      app.error("await echo(1); await sleep(60_000)", { signal: cancel.signal }),
    );
    expect(await app.value("echo(1)")).toBe(1);
    const long = app.run("console.log('once'); await sleep(1000); echo(2)");
    await until(() => expect(app.sandbox.stats()).toMatchObject({ running: 3, queued: 4 }));
    cancel.abort();
    expect(await long).toMatchObject({ json: "2", logs: ["once"], calls: [{ tool: "echo" }] });
    await Promise.all(hogs);
  });

  test("a worker's frame that is too long or of no kind is refused before it is held", () => {
    const header = encodeFrame("value", 0, "x".repeat(11)).subarray(0, 9);
    expect(() => frameDecoder(() => {}, 10)(header)).toThrow("memory");
    expect(() => frameDecoder(() => {})(encodeFrame("log", 0, "").fill(200, 8))).toThrow("kind");
  });

  test("waiting callers take turns, and the queue is bounded", async () => {
    const slots = createSlots({ ...defaultLimits, programWorkers: 1 });
    const first = slots.tryTake("a");
    const order = [];
    const take = async (id) => {
      const slot = await slots.take(id, new AbortController().signal, 60_000);
      order.push(id);
      slot.free();
    };
    const waiting = [...Array(48).fill("a"), "b", "b", "c"].map(take);
    await expect(take("a")).rejects.toMatchObject({ code: "unavailable" });
    await expect(slots.take("d", new AbortController().signal, 1)).rejects.toMatchObject({ code: "unavailable" });
    first.free();
    await Promise.all(waiting);
    expect(order.slice(0, 5)).toEqual(["b", "c", "a", "b", "a"]);
  });

  test("borrowers do not keep the oldest waiting run from its turn", async () => {
    const slots = createSlots(defaultLimits);
    const own = Array.from({ length: 12 }, () => slots.tryTake("a"));
    const admitted = [];
    for (const n of [1, 2, 3, 4])
      slots.take("a", AbortSignal.timeout(500), 500, true).then(
        () => admitted.push(n),
        () => {},
      );
    own[0].free();
    await sleep(0);
    expect(admitted).toEqual([1, 2, 3]);
    expect(slots.tryTake("b")).toBeDefined();
  });

  test("runs at once each get their own answer", async () => {
    await using app = openHarness({ programWorkers: 3 });
    const inputs = [...Array(60).keys()];
    expect(await Promise.all(inputs.map((input) => app.value("echo(input)", { input })))).toEqual(inputs);
    expect(app.sandbox.stats().workers).toBeLessThanOrEqual(3);
  });

  test("parents that fill it can still run their children", async () => {
    await using app = openHarness({ programWorkers: 1 });
    const code = "Promise.all([1, 2, 3].map((input) => nested({ code: 'input', input })))";
    expect(await Promise.all([app.value(code), app.value(code)])).toEqual(Array(2).fill([1, 2, 3]));
  });

  test("a run that is stopped while it waits leaves its worker to the next", async () => {
    await using app = openHarness({ programWorkers: 1 });
    await app.value("1");
    const pids = app.sandbox.pids();
    expect((await app.error("left = 1; await save({ id: 1 }); nope()")).message).toContain("nope");
    expect(await app.value("typeof left")).toBe("undefined");
    expect(app.sandbox.pids()).toEqual(pids);
  });

  test("a killed worker fails only its own run", async () => {
    await using app = openHarness();
    const running = app.error(FOREVER);
    await until(() => expect(app.waits.now).toBe(1));
    process.kill(app.sandbox.pids()[0], "SIGKILL");
    expect((await running).code).toBe("unavailable");
    expect(await app.value("1")).toBe(1);
    process.kill(app.sandbox.pids()[0], "SIGKILL");
    await until(() => expect(app.sandbox.stats().workers).toBe(0));
    expect(await app.value("2")).toBe(2);
  });

  test("closing ends every run and worker", async () => {
    const app = openHarness({ programWorkers: 1 });
    const runs = [app.error(FOREVER), app.error("1")];
    await until(() => expect(app.waits.now).toBe(1));
    const pids = app.sandbox.pids();
    await app.sandbox.close();
    expect((await Promise.all([...runs, app.error("1")])).map(({ code }) => code)).toEqual(
      Array(3).fill("unavailable"),
    );
    expect(pids.filter(isAlive)).toEqual([]);
  });

  const host = (body) =>
    spawn(
      process.execPath,
      [
        "--input-type=module",
        "-e",
        `import { openHarness } from "${new URL("../testing/harness.ts", import.meta.url)}"; const app = openHarness(); ${body}`,
      ],
      { stdio: ["ignore", "pipe", "inherit"] },
    );

  test("no worker outlives a server that is killed, busy or idle", async () => {
    const server = host(`
      app.run("await wait({ ms: 1 }); for (;;);");
      await app.run("await wait({ ms: 1500 })");
      console.log(JSON.stringify(app.sandbox.pids()));`);
    const pids = JSON.parse(await once(server.stdout, "data"));
    expect(pids.filter(isAlive).length).toBeGreaterThanOrEqual(2);
    server.kill("SIGKILL");
    await until(() => expect(pids.filter(isAlive)).toEqual([]));
  });

  test("closing finishes even when a worker has just become ready", async () => {
    const server = host(`
      app.sandbox.warm();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
      await app.sandbox.close();
      process.exitCode = 7`);
    expect(await once(server, "exit")).toEqual([7, null]);
  });

  test("an idle sandbox does not keep its process alive", async () => {
    const server = host(`process.exitCode = await app.value("await save({ id: 1 }); 7")`);
    expect(await once(server, "exit")).toEqual([7, null]);
  });
});

describe("a run that waits for approval", () => {
  test("has its clock stopped and leaves its place to others, within limits.pausedRuns", async () => {
    await using app = openHarness({ programWorkers: 1, pausedRuns: 1 });
    const answer = Promise.withResolvers();
    const approve = () => answer.promise;
    const paused = app.value("remove({ id: 1 })", { approve, timeoutMs: 1000 });
    await until(() => expect(app.sandbox.stats()).toMatchObject({ paused: 1, running: 0 }));
    expect((await app.error("remove({ id: 2 })", { approve })).message).toContain("limits.pausedRuns");
    await sleep(1100);
    answer.resolve();
    expect(await paused).toEqual({ id: 1 });
    expect(app.sandbox.stats()).toMatchObject({ paused: 0, running: 0 });
  });

  test("gets each answer for its own call, and can catch a denial", async () => {
    await using app = openHarness();
    const approve = async ({ input }) => {
      if (input.id === 2) throw new ToolError("denied", "No.");
    };
    const code = "Promise.all([1, 2, 3].map((id) => remove({ id }).catch((e) => e.code)))";
    expect(await app.value(code, { approve })).toEqual([{ id: 1 }, "denied", { id: 3 }]);
  });

  test("is still stopped if it spins, and its question is withdrawn", async () => {
    await using app = openHarness();
    const signals = [];
    const approve = (_request, signal) => new Promise(() => signals.push(signal));
    await app.value("save({ id: 0 })");
    const outcome = await app.run("remove({ id: 1 }); await save({ id: 2 }); for (;;);", { approve, timeoutMs: 1000 });
    expect(outcome).toMatchObject({
      error: { code: "timeout" },
      calls: [{ outcome: "not_started" }, { outcome: "done" }],
    });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    expect(app.sandbox.stats()).toMatchObject({ paused: 0, running: 0 });
  });
});
