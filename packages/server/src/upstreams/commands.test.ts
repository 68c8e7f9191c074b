import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { distPath } from "@spangate/core";
import { realServer, startOAuthMock, stdioMock } from "@spangate/gateway/testing";
import { backends } from "@spangate/store/testing";
import { expect, test } from "vitest";
import { commandLine, runCli, startTestServer, testHome } from "../testing/index.ts";

test.each(backends)(
  "one login on %s serves every process, which refresh it only once and lose it at logout",
  async (backend) => {
    await using mock = await startOAuthMock();
    await using home = await testHome(backend, { mcpServers: { wiki: { url: mock.url } } });
    await using first = await startTestServer({ home });
    await using second = await startTestServer({ home });
    const code = "return (await mcp.wiki.about()).pid";
    expect((await first.run(code)).error.hint).toContain("spangate login wiki");

    const login = spawn(process.execPath, commandLine(home, ["login", "wiki"]), { env: home.options.env });
    const exited = once(login, "exit");
    await fetch(/http:\S+/.exec(String(await once(login.stdout, "data")))?.[0] ?? "");
    expect(await exited).toEqual([0, null]);

    const both = () => Promise.all([first.value(code), second.value(code)]);
    expect(await both()).toEqual([process.pid, process.pid]);
    mock.expireAccessTokens();
    expect(await both()).toEqual([process.pid, process.pid]);
    expect(mock.grants).toEqual(["authorization_code", "refresh_token"]);

    expect((await first.run('return executeSql("SELECT * FROM upstream_logins")')).ok).toBe(false);
    for (const token of mock.issued) expect([...first.logged, ...second.logged].join()).not.toContain(token);

    expect((await runCli(home, ["logout", "wiki"])).stdout).toBe("Logged out of wiki.\n");
    await expect.poll(async () => (await first.run(code)).error?.hint, { timeout: 20_000 }).toContain("spangate login");
  },
);

test("status shows each server's state, and the last error that a running server saw", async () => {
  const mcpServers = {
    good: stdioMock(),
    bad: stdioMock({ MOCK_FAULT: "exits" }),
    off: { command: "x", disabled: true },
  };
  await using home = await testHome("sqlite", { mcpServers, policy: { "mcp.*": "allow" } });
  await using server = await startTestServer({ home });
  expect((await server.run("await mcp.good.crash()")).error.code).toBe("unavailable");

  const { stdout } = await runCli(home, ["status"]);
  for (const line of [
    /good\W+ready/,
    /bad\W+down/,
    /off\W+disabled/,
    /of good.*code 7.*out of memory/,
    /of bad.*code 3/,
  ]) {
    expect(stdout).toMatch(line);
  }
});

test("types prints declarations against which an editor checks programs", async () => {
  const mcpServers = { everything: realServer("everything"), bad: stdioMock({ MOCK_FAULT: "exits" }) };
  await using home = await testHome("sqlite", { mcpServers });
  const { stdout, stderr } = await runCli(home, ["types"]);
  expect(stderr).toContain("The tools of bad are left out");
  const program = `export const { rows } = await executeSql("SELECT 1", [1]);
    await mcp.everything.getSum({ a: rows[0].n, b: 2 });
    await mcp.everything["get-sum"]({ a: "1", b: 2 });`;
  writeFileSync(join(home.folder, "spangate.d.ts"), stdout);
  writeFileSync(join(home.folder, "program.mts"), program);
  const args = ["--strict", "--noEmit", "--module", "nodenext", "spangate.d.ts", "program.mts"];
  const checked = spawnSync(distPath("../node_modules/.bin/tsc"), args, { cwd: home.folder, encoding: "utf8" });
  expect(checked.stdout.match(/^\S+\(\d+/gm)).toEqual(["program.mts(3"]);
});
