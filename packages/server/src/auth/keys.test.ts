import { once } from "node:events";
import { credentials, Metadata, Client as RpcClient } from "@grpc/grpc-js";
import { backends } from "@spangate/store/testing";
import { encodeOtlp } from "@spangate/traces";
import { testSpan } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bearer, connectClient, keyHeaders, postJson, runCli, startTestServer } from "../testing/index.ts";
import { currentCaller } from "./callers.ts";
import { createKey, listKeys, revokeKey } from "./keys.ts";

const statusOf = async (server, headers, path = "/metrics") => (await fetch(server.url + path, { headers })).status;

const exportOverHttp = (server, headers, span) =>
  fetch(`${server.url}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: encodeOtlp([span], "json"),
  });

async function exportOverGrpc(server, headers, span) {
  const client = new RpcClient(`127.0.0.1:${server.grpcPort}`, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  });
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  const method = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
  const same = (bytes) => bytes;
  const call = client.makeUnaryRequest(method, same, same, encodeOtlp([span], "protobuf"), metadata, () => {});
  const [{ code }] = await once(call, "status");
  client.close();
  return code;
}

describe.each(backends)("API keys on %s", (backend) => {
  let server;
  let replica;
  beforeAll(async () => {
    server = await startTestServer({ backend, auth: true });
    replica = await startTestServer({ home: server.home, auth: true });
  });
  afterAll(async () => {
    await replica[Symbol.asyncDispose]();
    await server[Symbol.asyncDispose]();
  });

  test("the command prints only the key, which works on every replica until it is revoked", async () => {
    const made = await runCli(server.home, "keys create --name ci --role viewer".split(" "));
    expect(made.stdout).toMatch(/^spangate_[\w-]{43}\n$/);
    const key = made.stdout.trim();
    expect([await statusOf(server, bearer(key)), await statusOf(replica, bearer(key))]).toEqual([200, 200]);
    expect(JSON.stringify(await server.app.store.state.selectFrom("api_keys").selectAll().execute())).not.toContain(
      key.slice(9),
    );

    expect((await runCli(server.home, ["keys", "revoke", "ci"])).status).toBe(0);
    expect([await statusOf(server, bearer(key)), await statusOf(replica, bearer(key))]).toEqual([401, 401]);
    expect((await runCli(server.home, ["keys", "list"])).stdout).toMatch(/ci +viewer +all +\d{4}-\d\d-\d\d +revoked/);
  });

  test("an expired key is refused, and has no rights left for its jobs", async () => {
    const { store } = server.app;
    const rights = { name: "old", role: "member", projects: ["a"] };
    const live = await createKey(store, { ...rights, expiresAt: new Date(Date.now() + 600_000) });
    const expired = await createKey(store, { ...rights, expiresAt: new Date(Date.now() - 1) });
    expect(await statusOf(server, bearer(expired.key))).toBe(401);
    expect(await currentCaller(store, expired.id)).toBeUndefined();
    expect(await currentCaller(store, live.id)).toEqual({ id: live.id, ...rights });
    expect((await listKeys(store)).find(({ id }) => id === expired.id).status).toBe("expired");
  });

  test("a name that two keys share revokes neither", async () => {
    const { store } = server.app;
    const twin = { name: "twin", role: "viewer", projects: null, expiresAt: null };
    const [first, second] = [await createKey(store, twin), await createKey(store, twin)];
    await expect(revokeKey(store, "twin")).rejects.toMatchObject({
      code: "conflict",
      hint: expect.stringContaining(first.id),
    });
    await revokeKey(store, first.key);
    expect([await statusOf(server, bearer(first.key)), await statusOf(server, bearer(second.key))]).toEqual([401, 200]);
  });

  test("OTLP needs a key that may write the project, and is refused in its own form", async () => {
    const span = (id) => testSpan(id, { trace: id, project: "a" });
    const refused = await exportOverHttp(server, {}, span(1));
    expect([refused.status, (await refused.json()).code]).toEqual([401, 16]);
    expect(await exportOverGrpc(server, {}, span(1))).toBe(16);
    expect(await exportOverGrpc(server, bearer("spangate_unknown"), span(1))).toBe(16);
    for (const headers of [await keyHeaders(server, "viewer"), await keyHeaders(server, "ingest", ["b"])]) {
      expect((await exportOverHttp(server, headers, span(1))).status).toBe(403);
      expect(await exportOverGrpc(server, headers, span(1))).toBe(7);
    }
    const ingest = await keyHeaders(server, "ingest", ["a"]);
    expect((await exportOverHttp(server, ingest, span(2))).status).toBe(200);
    expect(await exportOverGrpc(server, ingest, span(3))).toBe(0);
    const { rows } = await server.app.call("executeSql", { sql: "SELECT count(*) AS n FROM spans" });
    expect(rows).toEqual([{ n: 2 }]);
  });

  test("a viewer's tool is marked read-only, and its program cannot delete", async () => {
    await using client = await connectClient("1.x", server.url, { headers: await keyHeaders(server, "viewer") });
    expect((await client.listTools())[0].annotations.readOnlyHint).toBe(true);
    const result = await client.call("run_program", { code: 'await deleteProject({ project_identifier: "a" })' });
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining("viewer role") });
  });

  test("a key counts only in the Authorization header", async () => {
    const { authorization } = await keyHeaders(server, "viewer");
    const key = authorization.split(" ")[1];
    expect(await statusOf(server, { authorization: `bearer  ${key}` })).toBe(200);
    expect(await statusOf(server, {}, `/metrics?access_token=${key}`)).toBe(401);
    for (const wrong of [key, `Basic ${key}`, "Bearer", `Bearer ${key}x`, `Bearer ${key.slice(9)}`])
      expect(await statusOf(server, { authorization: wrong })).toBe(401);
  });
});

test("with auth off, a key still limits whoever sends it", async () => {
  await using server = await startTestServer();
  const write = (headers) => postJson(`${server.url}/api/tools/createDataset`, { name: "d" }, headers);
  expect((await write(await keyHeaders(server, "viewer"))).error.code).toBe("forbidden");
  expect((await write({})).ok).toBe(true);
  for (const expires of ["yesterday", "2020-01-01", "2999-02-30", "0d"]) {
    const refused = await runCli(server.home, `keys create --name n --role admin --expires ${expires}`.split(" "));
    expect(refused).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("such as 30d") });
  }
});

test("a running program ends when its key is revoked", async () => {
  await using server = await startTestServer({ auth: true });
  const { id, key } = await createKey(server.app.store, {
    name: "agent",
    role: "member",
    projects: null,
    expiresAt: null,
  });
  const code = 'await createDataset({ name: "begun" }); for (;;) {}';
  const reply = postJson(`${server.url}/api/run`, { code, timeout_ms: 50_000 }, bearer(key));
  await expect.poll(() => server.app.call("listDatasets", {}), { timeout: 20_000 }).toHaveLength(1);
  await revokeKey(server.app.store, id);
  expect((await reply).error).toMatchObject({ code: "forbidden", message: expect.stringContaining("revoked") });
});
