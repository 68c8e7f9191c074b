import { mockTool, readOnly, realServer, startHttpMock, stdioMock } from "@spangate/gateway/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectClient, startTestServer, type TestServer } from "../testing/index.ts";

const TOKEN = "synthetic-token-1234";
const oddNames = ["get-profile", "get_profile", "a.b", "2fa", "delete", "then"];
const search = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };

describe("programs with upstream tools", () => {
  const parts = new AsyncDisposableStack();
  let server: TestServer;
  let received: string[];

  beforeAll(async () => {
    const tools = [...oddNames.map((name) => mockTool(name)), mockTool("search", { inputSchema: search, ...readOnly })];
    const mock = parts.use(await startHttpMock({ tools }));
    received = mock.received;
    const mcpServers = {
      up: { url: mock.url, headers: { Authorization: "Bearer ${GIVEN}" } },
      "team-memory": { ...realServer("memory"), env: { MEMORY_FILE_PATH: "${SPANGATE_HOME}/memory.jsonl" } },
      everything: { ...realServer("everything"), env: { API_TOKEN: "${GIVEN}" } },
      broken: stdioMock({ MOCK_FAULT: "exits", API_TOKEN: "${GIVEN}" }),
    };
    const config = { mcpServers, policy: { "mcp.*": "allow", "mcp.up.grow": "deny" } };
    server = parts.use(await startTestServer({ config, env: { GIVEN: TOKEN } }));
    await server.app.upstreams.tried();
  });
  afterAll(() => parts.disposeAsync());

  test("one program joins SQL rows with an upstream's data", async () => {
    const value = await server.value(`
      await mcp.teamMemory.createEntities({
        entities: [{ name: "checkout", entityType: "team", observations: ["payments"] }],
      });
      const { rows } = await executeSql("SELECT 'checkout' AS tool, 3 AS failures UNION ALL SELECT 'other', 1");
      const { entities } = await mcp["team-memory"].read_graph();
      return rows.map((row) => ({ ...row, owner: entities.find((e) => e.name === row.tool)?.observations[0] ?? null }));`);
    expect(value).toEqual([
      { tool: "checkout", failures: 3, owner: "payments" },
      { tool: "other", failures: 1, owner: null },
    ]);
  });

  test("odd names are reached in brackets and as discovery spells them", async () => {
    for (const name of oddNames) {
      const declaration = await server.value(`return describeTools({ names: ["mcp.up.${name}"] })`);
      const spelling = /^(mcp\.up\.\w+)\(/.exec(declaration)?.[1];
      const replies = await server.value(`return [await mcp.up["${name}"]({}), await ${spelling}({})]`);
      expect(replies).toMatchObject([{ name }, { name }]);
    }
  });

  test("a program gets the value, and the envelope when it asks", async () => {
    const result = { content: [{ type: "text", text: '[{"id":1}]' }] };
    const args = JSON.stringify({ result });
    expect(await server.value(`return (await mcp.up.reply(${args})).length`)).toBe(1);
    expect(await server.value(`return callTool("mcp.up.reply#raw", ${args})`)).toEqual(result);
  });

  test("a tool's error and a server that is down can be caught, and later writes still run", async () => {
    const value = await server.value(`
      const caught = [];
      try { await mcp.up.rpcError({ message: "No" }) } catch (e) { caught.push([e.tool, e.code]) }
      try { await mcp.broken.anything({}) } catch (e) { caught.push([e.tool, e.code]) }
      await mcp.up.reply({});
      return caught;`);
    expect(value).toEqual([
      ["mcp.up.rpcError", "upstream"],
      ["mcp.broken.anything", "unavailable"],
    ]);
  });

  test("an unknown parameter is refused with the signature, and nothing is sent", async () => {
    const { error } = await server.run('return await mcp.up.search({ query: "x", kind: "repos" })');
    expect(error.message).toContain("kind");
    expect(error.hint).toContain("mcp.up.search(args: {query: string})");
    expect(received).not.toContain("search");
  });

  test("an upstream's image reaches the model as an image", async () => {
    await using client = await connectClient("1.x", server.url);
    const { content } = await client.call("run_program", { code: "return mcp.everything.getTinyImage()" });
    expect(content).toContainEqual(expect.objectContaining({ type: "image", mimeType: "image/png" }));
  });

  test("a saved program takes input, and its calls are judged one by one", async () => {
    await server.value(`
      await saveProgram({ name: "find", description: "d", code: "return mcp.up.reply({ q: input.q })" });
      await saveProgram({ name: "grow", description: "d", code: "return mcp.up.grow({})" });
      await saveProgram({ name: "loop", description: "d", code: "return runSavedProgram({ name: 'loop' })" });
      return saveProgram({ name: "count", description: "d", code: "return (await executeSql('SELECT 2 AS n')).rows" });`);
    const find = 'return runSavedProgram({ name: "find", input: { q: 1 } })';
    expect(await server.value(find)).toMatchObject({ args: { q: 1 } });
    expect((await server.run('return runSavedProgram({ name: "grow" })')).error.code).toBe("forbidden");
    expect((await server.run('return runSavedProgram({ name: "loop" })')).error.code).toBe("limit");

    await using reader = await startTestServer({
      home: server.home,
      readOnly: true,
      lifetime: "command",
      env: { GIVEN: TOKEN },
    });
    expect(await reader.value('return runSavedProgram("count")')).toEqual([{ n: 2 }]);
    expect((await reader.run(find)).error.code).toBe("forbidden");
  });

  test("credentials appear in no result, audit row or log", async () => {
    const replies = [
      await server.run("const env = await mcp.everything.getEnv(); console.log(env); return env.API_TOKEN"),
      await server.run('return callTool("mcp.everything.get-env#raw")'),
      await server.run("return mcp.broken.anything()"),
    ];
    expect(replies[0].value).toBe("[redacted]");
    expect(replies[2].error.message).toContain("cannot sign in with [redacted]");
    await server.app.audit.flush();
    const tables = ["program_runs", "program_calls", "upstream_errors"] as const;
    const rows = await Promise.all(
      tables.map((table) => server.app.store.state.selectFrom(table).selectAll().execute()),
    );
    for (const seen of [replies, ...rows, server.logged]) {
      expect(seen).not.toEqual([]);
      expect(JSON.stringify(seen)).not.toContain(TOKEN);
    }
  });
});

test("500 upstream tools leave tools/list as it is with one, and are found by search", async () => {
  async function listWith(count: number) {
    const tools = Array.from({ length: count }, (_, index) =>
      mockTool(`tool-${index}`, { description: `Does job${index}x` }),
    );
    await using mock = await startHttpMock({ tools });
    await using server = await startTestServer({ config: { mcpServers: { up: { url: mock.url } } } });
    await using client = await connectClient("1.x", server.url);
    const { text } = await client.call("run_program", { code: `return searchTools("job${count - 1}x")` });
    expect(/mcp\.up\.\w+/.exec(text)?.[0]).toBe(`mcp.up.tool${count - 1}`);
    return await client.listTools();
  }
  const listed = await listWith(500);
  expect(listed).toEqual(await listWith(1));
  expect(listed[0].description.length).toBeLessThan(2048);
});
