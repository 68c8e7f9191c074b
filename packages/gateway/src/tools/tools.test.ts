import { json } from "node:stream/consumers";
import { createPolicy, isIdentifier, signatureOf, spellingOf } from "@spangate/core";
import { afterAll, expect, test } from "vitest";
import { listen, mockTool, openTestGateway, readOnly, startHttpMock } from "../testing/index.ts";

const oddNames = ["get-profile", "get_profile", "a.b", "2fa", "delete", "then", "__proto__", "検索", "list-issues"];
const tree = { type: "object", properties: { children: { type: "array", items: { $ref: "#" } } } };
const search = {
  type: "object",
  properties: { query: { type: "string" }, order: { enum: ["asc", "desc"] }, code: { pattern: "^(a+)+$" } },
  required: ["query"],
};
const counted = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };

const mock = await startHttpMock({
  tools: [
    ...oddNames.map((name) => mockTool(name)),
    mockTool("search", { inputSchema: search }),
    mockTool("broken", { outputSchema: { $ref: "#/$defs/Missing" } }),
    mockTool("tree", { inputSchema: tree }),
    mockTool("nonsense", { inputSchema: { type: "thing", required: true }, description: 5, annotations: "yes" }),
    mockTool("count", { outputSchema: counted, ...readOnly }),
    mockTool("countAndWrite", { outputSchema: counted }),
    mockTool("hidden-one"),
    { description: "It has no name." },
  ],
});
const gateway = openTestGateway({
  up: { url: mock.url, excludeTools: ["hidden-one"] },
  "io.example/x": { url: mock.url },
});
afterAll(async () => {
  await gateway.close();
  await mock[Symbol.asyncDispose]();
});

const text = (value: string) => ({ type: "text", text: value });
const image = { type: "image", data: "AAAA", mimeType: "image/png" };
const resolve = (name: string) => gateway.resolve(name, new AbortController().signal);

test.each(oddNames)("%s is reached by its exact name and by every alias, one of them an identifier", async (name) => {
  const tool = await resolve(`mcp.up.${name}`);
  for (const spelling of [tool.name, ...tool.aliases]) expect((await gateway.call(spelling)).name).toBe(name);
  expect(spellingOf(tool).split(".").every(isIdentifier)).toBe(true);
});

test("an alias that two tools could claim calls neither, and names both", async () => {
  await expect(gateway.call("mcp.up.getProfile")).rejects.toMatchObject({
    code: "not_found",
    hint: expect.stringMatching(/mcp\.up\.getProfile_\w{6} or mcp\.up\.get_profile/),
  });
  expect((await gateway.call("mcp.up.list_issues")).name).toBe("list-issues");
});

test("a server whose name is no identifier has aliases too, and an unknown one is refused", async () => {
  expect((await gateway.call("mcp.io.example/x.a.b")).name).toBe("a.b");
  expect((await gateway.call("mcp.ioExampleX.aB")).name).toBe("a.b");
  await expect(gateway.call("mcp.upp.search")).rejects.toMatchObject({
    hint: expect.stringContaining("Did you mean up?"),
  });
});

test("no spelling and no raw form gets round the policy or an exclusion", async () => {
  const policy = createPolicy({ "*": "allow", "mcp.up.listIssues": "deny" });
  for (const name of ["list-issues", "list_issues", "listIssues#raw"]) {
    await expect(gateway.call(`mcp.up.${name}`, {}, { policy })).rejects.toMatchObject({ code: "forbidden" });
  }
  await expect(gateway.call("mcp.up.hiddenOne")).rejects.toMatchObject({ code: "not_found" });
});

test.each([
  [{ content: [text('[{"id":1}]')] }, [{ id: 1 }]],
  [{ content: [text("ignored")], structuredContent: { a: 1 } }, { a: 1 }],
  [{ content: [text("the plain text")] }, "the plain text"],
  [{ content: [text("42")] }, 42],
  [{ content: [text("1.10")] }, "1.10"],
  [{ content: [text('{"id":12345678901234567891}')] }, { id: "12345678901234567891" }],
  [{ content: [text("one"), text("two")] }, "one\ntwo"],
  [{ content: [text('{"id":1}'), text('{"id":2}')] }, [{ id: 1 }, { id: 2 }]],
  [{ content: [image] }, image],
  [{ content: [text("A chart"), image] }, ["A chart", image]],
  [{ content: [] }, null],
])("the result %j is the value %j, and whole with #raw", async (result, value) => {
  expect(await gateway.call("mcp.up.reply", { result })).toEqual(value);
  expect(await gateway.call("mcp.up.reply#raw", { result })).toEqual(result);
});

test("structured content needs no content beside it", async () => {
  expect(await gateway.call("mcp.up.reply", { result: { structuredContent: { a: 1 } } })).toEqual({ a: 1 });
});

test.each(["2025-06-18", "2026-07-28"])("in %s, an odd or bottomless tool does not spoil the list", async (version) => {
  const bottomless = `${'{"items":'.repeat(20_000)}{}${"}".repeat(20_000)}`;
  const tools = `[{"name":"deep","inputSchema":${bottomless}},{"name":"odd","inputSchema":[]},7]`;
  const capabilities = { tools: {} };
  const common = { resultType: "complete", ttlMs: 0, cacheScope: "private", capabilities };
  await using server = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method } = (await json(request)) as { id?: number; method: string };
    if (id === undefined) return response.writeHead(202).end();
    const results: Record<string, object> = {
      "server/discover": { ...common, supportedVersions: [version] },
      initialize: { protocolVersion: version, capabilities, serverInfo: { name: "odd", version: "1" } },
      "tools/list": { ...common, tools: "TOOLS" },
      "tools/call": { resultType: "complete", content: [text("done")] },
    };
    const reply = JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }).replace('"TOOLS"', tools);
    return response.writeHead(200, { "content-type": "application/json" }).end(reply);
  });
  await using odd = openTestGateway({ up: { url: server.origin } });
  expect([await odd.call("mcp.up.deep"), await odd.call("mcp.up.odd")]).toEqual(["done", "done"]);
  expect(odd.status()).toMatchObject([{ protocolVersion: version, tools: 2 }]);
});

test("a tool's own error is thrown, in either form", async () => {
  await expect(
    gateway.call("mcp.up.reply", { result: { isError: true, content: [text("No such repo")] } }),
  ).rejects.toMatchObject({
    code: "upstream",
    message: "mcp.up.reply failed: No such repo",
  });
  await expect(gateway.call("mcp.up.rpcError", { message: "Boom" })).rejects.toMatchObject({ code: "upstream" });
});

test.each([
  [{ query: "x", kind: "repos" }, 'no parameter "kind"'],
  [{}, "query: is required"],
  [{ query: 1 }, "query: must be string"],
  [{ query: "x", order: "up" }, '["asc","desc"]'],
  [{ query: "x", code: "b" }, "code: must match"],
  ["x", "must be one object"],
])("the input %j is refused before any call", async (input, problem) => {
  await expect(gateway.call("mcp.up.search", input)).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(problem),
    hint: "It takes {query, order, code}.",
  });
  expect(mock.received).not.toContain("search");
});

test("a pattern that backtracks without end is left to the server", async () => {
  expect((await gateway.call("mcp.up.search", { query: "x", code: `${"a".repeat(60)}b` })).name).toBe("search");
});

test("broken, recursive and senseless schemas spoil nothing", async () => {
  for (const name of ["broken", "tree", "nonsense"]) expect((await gateway.call(`mcp.up.${name}`)).name).toBe(name);
  expect(signatureOf(await resolve("mcp.up.broken"))).toContain("Promise<unknown>");
  await expect(gateway.call("mcp.up.tree", { children: [{ children: 1 }] })).rejects.toThrow(
    "children[0].children: must be array",
  );
});

test("a value always matches its declaration, and a write that breaks it is not called a failure", async () => {
  expect(await gateway.call("mcp.up.count", { result: { content: [text('{"count":2}')] } })).toEqual({ count: 2 });
  const result = { content: [], structuredContent: { count: "two" } };
  await expect(gateway.call("mcp.up.count", { result })).rejects.toMatchObject({ code: "upstream" });
  await expect(gateway.call("mcp.up.countAndWrite", { result })).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("ran, but"),
  });
});

test("new tools are callable at once, announced or not, and the list is stable otherwise", async () => {
  await gateway.call("mcp.up.grow", { name: "announced", announce: true });
  await gateway.settled(new AbortController().signal);
  expect(gateway.list().map(({ name }) => name)).toContain("mcp.up.announced");
  await gateway.call("mcp.up.grow", { name: "quiet" });
  expect((await gateway.call("mcp.up.quiet")).name).toBe("quiet");
  const listed = gateway.list();
  await expect(gateway.call("mcp.up.absent")).rejects.toMatchObject({ code: "not_found" });
  expect(gateway.list()).toBe(listed);
});
