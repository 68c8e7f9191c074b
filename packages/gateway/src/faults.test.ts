import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaultLimits } from "@spangate/core";
import { describe, expect, test } from "vitest";
import { openTestGateway, startHttpMock, stdioMock } from "./testing/index.ts";

const patiently = { timeout: 20_000 };

/** An orphan that nobody has waited for yet is dead all the same. */
function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

function pidLog() {
  const folder = mkdtempDisposableSync(join(tmpdir(), "gateway-"));
  const file = join(folder.path, "pids");
  const pids = () => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(Number) : []);
  return { file, pids, [Symbol.dispose]: folder.remove };
}

describe.each(["stdio", "http", "sse"] as const)("over %s", (transport) => {
  async function connect(entry = {}, limits = defaultLimits) {
    const stack = new AsyncDisposableStack();
    const server = transport === "stdio" ? stdioMock() : { url: stack.use(await startHttpMock({ transport })).url };
    const gateway = stack.use(openTestGateway({ up: { ...server, ...entry } }, { limits }));
    return { ...gateway, [Symbol.asyncDispose]: () => stack.disposeAsync() };
  }

  test("a server that goes away during a call fails that call and serves the next", async () => {
    await using gateway = await connect();
    await expect(gateway.call("mcp.up.crash")).rejects.toMatchObject({
      code: "unavailable",
      hint: expect.stringContaining("may have taken effect"),
    });
    expect((await gateway.call("mcp.up.reply")).name).toBe("reply");
    expect(gateway.status()[0]).toMatchObject({ state: "ready", lastError: { message: expect.any(String) } });
  });

  test("a cancelled call and one that times out are both withdrawn from the server", async () => {
    await using gateway = await connect({ tool_timeout_sec: 1 });
    const received = async () => (await gateway.call("mcp.up.about")).received;
    const controller = new AbortController();
    const cancelled = gateway.call("mcp.up.hang", {}, { signal: controller.signal }).catch((error) => error.code);
    await expect.poll(received, patiently).toContain("hang");
    controller.abort();
    expect(await cancelled).toBe("cancelled");
    await expect(gateway.call("mcp.up.hang")).rejects.toMatchObject({ code: "timeout" });
    const withdrawals = async () => (await received()).filter((name: string) => name === "notifications/cancelled");
    await expect.poll(withdrawals, patiently).toHaveLength(2);
  });

  test("a reply past the cap is refused by name, and many below it are fine", async () => {
    await using gateway = await connect({}, { ...defaultLimits, upstreamReplyBytes: 200_000 });
    for (let call = 0; call < 3; call++)
      expect(await gateway.call("mcp.up.flood", { bytes: 150_000 })).toHaveLength(150_000);
    const message = expect.stringContaining("limits.upstreamReplyBytes");
    await expect(gateway.call("mcp.up.floodOnRead", { bytes: 900_000 })).rejects.toMatchObject({
      code: "limit",
      message,
    });
    await expect(gateway.call("mcp.up.flood", { bytes: 900_000 })).rejects.toMatchObject({
      code: "unavailable",
      message,
    });
    expect((await gateway.call("mcp.up.reply")).name).toBe("reply");
  });
});

describe.each(["http", "sse"] as const)("a server on %s", (transport) => {
  test("that restarts gets each write exactly once, in a new session", async () => {
    await using mock = await startHttpMock({ transport });
    await using gateway = openTestGateway({ up: { url: mock.url, type: transport } });
    await gateway.tried();
    mock.restart();
    const replies = await Promise.all([1, 2, 3].map((id) => gateway.call("mcp.up.reply", { id })));
    expect(replies.map(({ args }) => args.id)).toEqual([1, 2, 3]);
    expect(mock.received.filter((name) => name === "reply")).toHaveLength(3);
  });

  test("is asked again for a lost read, and never for a lost write", async () => {
    await using mock = await startHttpMock({ transport });
    await using gateway = openTestGateway({ up: { url: mock.url } });
    await expect(gateway.call("mcp.up.crash")).rejects.toMatchObject({ code: "unavailable" });
    await expect(gateway.call("mcp.up.crashOnRead")).rejects.toMatchObject({ code: "unavailable" });
    expect(mock.received.filter((name) => name.startsWith("crash"))).toEqual(["crash", "crashOnRead", "crashOnRead"]);
  });

  test("that has stopped is reported as down", async () => {
    const mock = await startHttpMock({ transport });
    await using gateway = openTestGateway({ up: { url: mock.url } });
    await gateway.tried();
    await mock[Symbol.asyncDispose]();
    await expect(gateway.call("mcp.up.about")).rejects.toThrow("ECONNREFUSED");
    expect(gateway.status()[0]?.state).toBe("down");
  });
});

test("a server that exits at start gives its exit code and stderr, backs off, and spares the others", async () => {
  using log = pidLog();
  const bad = stdioMock({ MOCK_FAULT: "exits", MOCK_PIDS: log.file, API_TOKEN: "hunter2hunter2" });
  await using gateway = openTestGateway({ bad, good: stdioMock(), absent: { command: "spangate-no-such-command" } });
  for (let call = 0; call < 30; call++) {
    await expect(gateway.call("mcp.bad.reply")).rejects.toThrow(
      "exited with code 3; stderr ends: cannot sign in with [redacted]",
    );
  }
  expect(log.pids().length).toBeLessThan(8);
  await expect(gateway.call("mcp.absent.x")).rejects.toThrow("spangate-no-such-command could not be started (ENOENT)");
  expect((await gateway.call("mcp.good.reply")).name).toBe("reply");
  expect(JSON.stringify([gateway.logged, gateway.status()])).not.toContain("hunter2");
});

test("a child that dies while idle is replaced unasked", async () => {
  await using gateway = openTestGateway({ up: stdioMock() });
  const { pid } = await gateway.call("mcp.up.about");
  process.kill(pid, "SIGKILL");
  await expect
    .poll(() => gateway.status()[0], patiently)
    .toMatchObject({ state: "ready", lastError: { message: "its process was ended by SIGKILL" } });
});

test("a child that stops answering altogether is replaced", async () => {
  const up = { ...stdioMock({ MOCK_FAULT: "freezes" }), startup_timeout_sec: 3 };
  await using gateway = openTestGateway({ up });
  const { pid } = await gateway.call("mcp.up.about");
  await expect(gateway.call("mcp.up.hang", {}, { signal: AbortSignal.timeout(200) })).rejects.toThrow("cancelled");
  await expect.poll(() => isAlive(pid), patiently).toBe(false);
  expect((await gateway.call("mcp.up.about")).pid).not.toBe(pid);
  expect(gateway.status()[0]?.lastError?.message).toBe("it stopped answering");
});

test("a child that never answers is given up on and reaped", async () => {
  using log = pidLog();
  const gateway = openTestGateway({
    up: { ...stdioMock({ MOCK_FAULT: "silent", MOCK_PIDS: log.file }), startup_timeout_sec: 1 },
  });
  await expect(gateway.call("mcp.up.reply")).rejects.toThrow("did not answer within 1 s");
  await gateway.close();
  expect(log.pids().filter(isAlive)).toEqual([]);
});

test.skipIf(process.platform === "win32").each(["closes", "is killed"])(
  "a stubborn grandchild is gone once Spangate %s",
  async (ending) => {
    const { command, args, env } = stdioMock({ MOCK_FAULT: "stubborn" });
    const up = { command: "sh", args: ["-c", '"$@"; true', "sh", command, ...args], env };
    const host = `
      const { openTestGateway } = await import(${JSON.stringify(new URL("./testing/index.ts", import.meta.url))});
      const gateway = openTestGateway(${JSON.stringify({ up })});
      console.log(String((await gateway.call("mcp.up.about")).pid));
      process.stdin.on("end", gateway.close).resume();`;
    const spangate = spawn(process.execPath, ["--input-type=module", "-e", host], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const pid = Number(await once(spangate.stdout, "data"));
    expect(isAlive(pid)).toBe(true);
    if (ending === "closes") spangate.stdin.end();
    else spangate.kill("SIGKILL");
    await once(spangate, "exit");
    await expect.poll(() => isAlive(pid), patiently).toBe(false);
  },
);

test("a lazy gateway starts only the server that is used", async () => {
  await using gateway = openTestGateway(
    { a: stdioMock(), b: stdioMock(), c: { ...stdioMock(), disabled: true } },
    { lazy: true },
  );
  await gateway.call("mcp.a.reply");
  expect(gateway.status().map(({ state }) => state)).toEqual(["ready", "idle", "disabled"]);
});
