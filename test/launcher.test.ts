import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempDisposableSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isSupported } from "../bin/node.js";

/** Makes this Node look like Node 20 to the launcher, which also has no `execve`. */
const asNode20 = [
  "--import",
  'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"});delete process.execve',
  "bin/spangate.js",
];

function cacheWithNode(folder) {
  mkdirSync(join(folder, "spangate/node-24/bin"), { recursive: true });
  symlinkSync(process.execPath, join(folder, "spangate/node-24/bin/node"));
  return { ...process.env, XDG_CACHE_HOME: folder, SPANGATE_HOME: folder };
}

test.each([
  ["20.20.2", false],
  ["24.15.0", false],
  ["24.16.0", true],
  ["25.1.0", false],
  ["26.0.0", true],
])("Node %s is supported: %s", (version, supported) => {
  expect(isSupported(version)).toBe(supported);
});

test("an old Node hands over to the cached one, says so in one line, and keeps stdout and the exit status", () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "launcher-"));
  const env = cacheWithNode(folder.path);
  const good = spawnSync(process.execPath, [...asNode20, "run", "-e", "return 7"], { env, encoding: "utf8" });
  expect(good.stdout).toBe("7\n");
  expect(good.stderr).toMatch(/^Spangate needs Node 24.* this is 20\.0\.0[^\n]*\n$/);
  expect(spawnSync(process.execPath, [...asNode20, "run", "-e", "throw 1"], { env }).status).toBe(1);
});

test.each([{ SPANGATE_NO_DOWNLOAD: "1" }, { PATH: "" }])("with %o it says how to get Node 24", (setting) => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "launcher-"));
  const env = { ...process.env, XDG_CACHE_HOME: folder.path, ...setting };
  const { status, stdout, stderr } = spawnSync(process.execPath, [...asNode20, "--help"], { env, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toContain("Install Node 24");
});

test.each(["SIGTERM", "SIGKILL"])("%s to the launcher stops the server", async (signal) => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "launcher-"));
  const launcher = spawn(process.execPath, [...asNode20, "serve", "--port", "0", "--grpc-port", "0"], {
    env: cacheWithNode(folder.path),
  });
  const [url] = /http:\S+/.exec(String(await once(launcher.stdout, "data")));
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  launcher.kill(signal);
  await once(launcher, "close");
  await vi.waitFor(() => expect(fetch(`${url}/healthz`)).rejects.toThrow());
});
