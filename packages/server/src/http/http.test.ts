import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { postJson, spawnServer, startTestServer, testHome } from "../testing/index.ts";

let server;
beforeAll(async () => {
  server = await startTestServer();
});
afterAll(() => server[Symbol.asyncDispose]());

async function statusWith(path, headers) {
  const [response] = await once(
    request(server.url + path, { method: "POST", headers }).end('{"code":"1"}'),
    "response",
  );
  return response.resume().statusCode;
}

test("/api/run gives the value or the error, with the logs", async () => {
  expect(await server.run('console.log("hi"); return { a: 1 }')).toEqual({ ok: true, value: { a: 1 }, logs: ["hi"] });
  expect(await server.run('\nawait executeSql("SELECT duration FROM spans")')).toMatchObject({
    ok: false,
    error: {
      code: "invalid_input",
      message: expect.stringContaining("duration"),
      hint: expect.stringContaining("latency_ms"),
      line: 2,
    },
    logs: [],
  });
  expect((await postJson(`${server.url}/api/run`, { code: "for (;;) {}", timeout_ms: 200 })).error.code).toBe(
    "timeout",
  );
});

test("/api/tools/NAME calls one tool", async () => {
  expect((await postJson(`${server.url}/api/tools/executeSql`, { sql: "SELECT 2 AS n" })).value.rows).toEqual([
    { n: 2 },
  ]);
  expect((await postJson(`${server.url}/api/tools/executeSQl2`, {})).error.hint).toContain("executeSql");
});

test.each([
  ["not JSON", "return 1", 400, "not JSON"],
  ["without code", "{}", 400, "code is missing"],
  ["too large", `"${"x".repeat(31_000_000)}"`, 413, "limits.programBytes"],
])("a body that is %s is refused with the cause", async (_, body, status, cause) => {
  const response = await fetch(`${server.url}/api/run`, { method: "POST", body });
  expect(response.status).toBe(status);
  expect((await response.json()).error.message).toContain(cause);
});

test.each(["/mcp", "/api/run", "/v1/traces"])("%s refuses a foreign Host or Origin", async (path) => {
  for (const host of ["spangate.example", "127.0.0.1.example", "localhost.example:80"])
    expect(await statusWith(path, { host })).toBe(403);
  for (const origin of ["https://spangate.example", "null", "http://127.0.0.1:1"])
    expect(await statusWith(path, { origin })).toBe(403);
  expect(await statusWith(path, { origin: server.url })).not.toBe(403);
});

test("a client that leaves stops its run", async () => {
  const code = "for (;;) await sleep(10)";
  const leaving = fetch(`${server.url}/api/run`, {
    method: "POST",
    body: JSON.stringify({ code }),
    signal: AbortSignal.timeout(300),
  });
  await expect(leaving).rejects.toThrow();
  const outcome = `(await executeSql("SELECT error_code FROM program_runs WHERE code = ?", ["${code}"])).rows`;
  await vi.waitFor(async () => expect(await server.value(outcome)).toEqual([{ error_code: "cancelled" }]), {
    timeout: 15_000,
  });
});

test("health, readiness and metrics answer", async () => {
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(server.url + path)).status).toBe(200);
  const runs = async () =>
    Number(/^spangate_runs_ok_total (\d+)$/m.exec(await (await fetch(`${server.url}/metrics`)).text())[1]);
  const before = await runs();
  await server.value("1");
  expect(await runs()).toBe(before + 1);
  const text = await (await fetch(`${server.url}/metrics`)).text();
  for (const part of ["sandbox", "queries", "ingest"])
    expect(text).toMatch(new RegExp(`^spangate_${part}_\\w+ \\d`, "m"));
  expect(text.split("\n").filter((line) => line && !/^(# TYPE \w+ (counter|gauge)|\w+ [\d.e+-]+)$/.test(line))).toEqual(
    [],
  );
});

test("SIGTERM lets a run in flight finish, and then the server exits cleanly", async () => {
  await using home = await testHome();
  await using served = await spawnServer(home);
  const slow = postJson(`${served.url}/api/run`, {
    code: 'await createDataset({ name: "begun" }); await sleep(1500); return "finished"',
  });
  await vi.waitUntil(async () => (await postJson(`${served.url}/api/tools/listDatasets`, {})).value.length > 0, {
    timeout: 15_000,
  });
  await served.kill("SIGTERM");
  expect((await slow).value).toBe("finished");
  expect(served.child.exitCode).toBe(0);
});
