import { ask, openTestPhoenix } from "@spangate/store/testing";
import { encode } from "gpt-tokenizer";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { clientKinds, connectClient, startTestServer } from "../testing/index.ts";
import { describeRunProgram, instructions } from "./description.ts";

let server;
beforeAll(async () => {
  server = await startTestServer({ demo: true });
});
afterAll(() => server[Symbol.asyncDispose]());

const connections = clientKinds.flatMap((kind) => ["HTTP", "stdio"].map((transport) => [kind, transport]));

describe.each(connections)("the %s client over %s", (kind, transport) => {
  let client;
  beforeAll(async () => {
    client = await connectClient(kind, transport === "HTTP" ? server.url : server.home);
  });
  afterAll(() => client[Symbol.asyncDispose]());

  test("lists one tool and runs a program that queries spans, with text only", async () => {
    expect((await client.listTools()).map((tool) => tool.name)).toEqual(["run_program"]);
    const code = `const { rows } = await executeSql("SELECT count(*) AS n FROM spans WHERE project = ?", ["demo"]); return rows`;
    const result = await client.call("run_program", { code });
    expect(result.content).toEqual([{ type: "text", text: '[{"n":3624}]' }]);
    expect(result.structuredContent).toBeUndefined();
    expect(result.isError).toBeFalsy();
  });

  test("a failure sets isError and gives the line", async () => {
    const result = await client.call("run_program", { code: 'console.log("before");\nthrow new Error("no luck")' });
    expect(result.isError).toBe(true);
    expect(result.text).toMatch(/no luck\nLine 2: throw new Error[\s\S]*Logs:\nbefore/);
  });

  test("cancelling the call stops the run and its query", async () => {
    const code = `// ${kind} ${transport}\nawait executeSql("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r")`;
    await expect(client.call("run_program", { code }, { signal: AbortSignal.timeout(500) })).rejects.toThrow();
    await vi.waitFor(
      async () => {
        const { rows } = await server.app.call("executeSql", {
          sql: "SELECT error_code FROM program_runs WHERE code = ?",
          params: [code],
        });
        expect(rows).toEqual([{ error_code: "cancelled" }]);
      },
      { timeout: 15_000 },
    );
  });
});

test.each(clientKinds)("a long run sends progress to the %s client", async (kind) => {
  await using client = await connectClient(kind, server.url);
  const onprogress = vi.fn();
  expect((await client.call("run_program", { code: "await sleep(2300); return 'late'" }, { onprogress })).text).toBe(
    "late",
  );
  expect(onprogress).toHaveBeenCalled();
});

test("tools/list is at most 700 tokens", async () => {
  await using client = await connectClient("1.x", server.url);
  expect(encode(JSON.stringify({ tools: await client.listTools() })).length).toBeLessThanOrEqual(700);
});

test.each([[[]], [["x".repeat(78), "y".repeat(80)]], [Array.from({ length: 500 }, (_, i) => `server${i}`)]])(
  "the description stays under 2,048 characters and says how to find the rest (%#)",
  (servers) => {
    const description = describeRunProgram({ ...server.app.store.catalog, dialect: "postgres" }, servers, 8000);
    expect(description.length).toBeLessThan(2048);
    expect(instructions.length).toBeLessThan(2048);
    expect(description).toMatch(/PostgreSQL[\s\S]*describeSqlSchema[\s\S]*searchTools/);
  },
);

test.each(["its own store", "an attached Phoenix database"])(
  "every column that the description names exists in %s",
  async (kind) => {
    await using phoenix = kind === "its own store" ? undefined : await openTestPhoenix(server.app.store);
    const store = phoenix ?? server.app.store;
    const tables = [
      ...describeRunProgram(store.catalog, [], 8000).matchAll(/\b(spans|span_annotations|traces|projects)\(([^)]+)\)/g),
    ];
    expect(tables).toHaveLength(4);
    for (const [, table, columns] of tables) {
      expect((await ask(store, `SELECT ${columns} FROM ${table} LIMIT 1`)).row_count).toBe(1);
    }
  },
);

test("wrong arguments are a tool error that says what to send, and an unknown tool a protocol error", async () => {
  await using client = await connectClient("1.x", server.url);
  expect(await client.call("run_program", { program: "return 1" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("Send {code}"),
  });
  expect((await client.call("run_program", { code: "return 1", resume: null, timeout_ms: null })).text).toBe("1");
  await expect(client.call("execute", {})).rejects.toThrow("Unknown tool");
});

test("a call works with no handshake, and with a session id from before a restart", async () => {
  for (const label of [{}, { "mcp-session-id": crypto.randomUUID() }]) {
    const response = await fetch(`${server.url}/mcp`, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...label },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "run_program", arguments: { code: "1 + 1" } },
      }),
    });
    expect((await response.json()).result.content[0].text).toBe("2");
  }
});

test("--read-only marks the tool, and refuses a write whatever the policy says", async () => {
  await using reader = await startTestServer({ readOnly: true, config: { policy: { "*": "allow" } } });
  await using client = await connectClient("1.x", reader.url);
  await using writer = await connectClient("1.x", server.url);
  expect((await client.listTools())[0].annotations.readOnlyHint).toBe(true);
  expect((await writer.listTools())[0].annotations.readOnlyHint).toBe(false);
  expect((await client.call("run_program", { code: 'await createDataset({ name: "a" })' })).text).toContain(
    "--read-only",
  );
  expect(await reader.value("listDatasets({})")).toEqual([]);
});

describe("--mode direct", () => {
  test("lists every tool under a name that clients accept, and calls it", async () => {
    await using direct = await startTestServer({ home: server.home, mode: "direct" });
    await using client = await connectClient("1.x", direct.url);
    const names = (await client.listTools()).map((tool) => tool.name);
    expect(names).toEqual([...direct.app.catalog.builtIn.map((tool) => tool.name), "resumeCall"]);
    expect(names.filter((name) => !/^\w{1,48}$/.test(name))).toEqual([]);
    expect(JSON.parse((await client.call("executeSql", { sql: "SELECT 1 AS a" })).text).rows).toEqual([{ a: 1 }]);
    expect(
      JSON.parse((await client.call("getSpans", { project_identifier: "demo", limit: 50 })).text).spans,
    ).toHaveLength(50);
    expect(await client.call("executeSql", { query: "SELECT 1" })).toMatchObject({
      isError: true,
      text: expect.stringContaining('"query"'),
    });
  });

  test("--no-sql leaves SQL out of reach", async () => {
    await using client = await connectClient("1.x", server.home, { args: ["--mode", "direct", "--no-sql"] });
    const names = (await client.listTools()).map((tool) => tool.name);
    expect(names).toContain("getSpans");
    expect(names.filter((name) => name.includes("Sql"))).toEqual([]);
    await expect(client.call("executeSql", { sql: "SELECT 1" })).rejects.toThrow("Unknown tool");
  });
});
