import { mkdtempDisposableSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { signatureOf } from "@spangate/core";
import { afterAll, describe, expect, test } from "vitest";
import { listen, modernStdioServer, openTestGateway, realServer } from "./testing/index.ts";
import { modernServer } from "./testing/modern-server.ts";

describe("the reference servers", () => {
  const folder = mkdtempDisposableSync(join(realpathSync(tmpdir()), "gateway-"));
  const gateway = openTestGateway(
    {
      everything: { ...realServer("everything"), env: { REGION: "${REGION}", API_TOKEN: "${GIVEN}" } },
      "my files": realServer("filesystem", "${ROOT}"),
      memory: { ...realServer("memory"), env: { MEMORY_FILE_PATH: "${ROOT}/memory.jsonl" } },
    },
    { env: { ROOT: folder.path, REGION: "eu-west-1", GIVEN: 's3cret"value' } },
  );
  afterAll(async () => {
    await gateway.close();
    folder.remove();
  });

  test("files are written and read under exact names and aliases", async () => {
    const path = join(folder.path, "note.txt");
    await gateway.call("mcp.my files.write_file", { path, content: "hello" });
    expect(readFileSync(path, "utf8")).toBe("hello");
    expect(await gateway.call("mcp.myFiles.readTextFile", { path })).toEqual({ content: "hello" });
    await expect(gateway.call("mcp.my_files.read_text_file", { path: `${path}.gone` })).rejects.toMatchObject({
      code: "upstream",
      message: expect.stringContaining("note.txt.gone"),
    });
  });

  test("only a tool that is marked read-only is a read", async () => {
    await gateway.tried();
    const effects = Object.fromEntries(gateway.list().map(({ name, effect }) => [name, effect]));
    expect(effects).toMatchObject({ "mcp.my files.read_text_file": "read", "mcp.my files.write_file": "external" });
    expect(gateway.status().map(({ state }) => state)).toEqual(["ready", "ready", "ready"]);
  });

  test("a server keeps its state between calls, and its tools are typed", async () => {
    const entities = [{ name: "checkout", entityType: "service", observations: ["slow"] }];
    await gateway.call("mcp.memory.createEntities", { entities });
    expect(await gateway.call("mcp.memory.readGraph")).toMatchObject({ entities });
    const tool = await gateway.resolve("mcp.memory.searchNodes", new AbortController().signal);
    expect(signatureOf(tool, "brief")).toContain(
      "mcp.memory.search_nodes(args: {query: string}): Promise<{entities: {name: string;",
    );
  });

  test("a child gets its declared environment alone, and its credential does not come back", async () => {
    const env = await gateway.call("mcp.everything.getEnv");
    expect(env).toMatchObject({ REGION: "eu-west-1", API_TOKEN: "[redacted]" });
    expect(process.env.VITEST).toBeDefined();
    expect(env).not.toHaveProperty("VITEST");
  });

  test("images and resources are reachable", async () => {
    expect(await gateway.call("mcp.everything.get-tiny-image")).toContainEqual(
      expect.objectContaining({ type: "image", mimeType: "image/png" }),
    );
    const { resources, templates } = await gateway.call("mcp.everything.listResources");
    expect(templates).not.toEqual([]);
    const [part] = await gateway.call("mcp.everything.readResource", { uri: resources[0].uri });
    expect(part).toMatchObject({ uri: resources[0].uri, text: expect.any(String) });
  });

  test("a tool that must run as a task gives its result", async () => {
    expect(await gateway.call("mcp.everything.simulateResearchQuery", { topic: "tides" })).toContain("tides");
  });
});

describe("servers of the stateless protocol alone", () => {
  test("on stdio", async () => {
    await using gateway = openTestGateway({ up: modernStdioServer });
    expect(await gateway.call("mcp.up.add", { a: 1, b: 2 })).toEqual({ sum: 3 });
    expect(gateway.status()[0]?.protocolVersion).toBe("2026-07-28");
  });

  test("on HTTP, with a parameter mirrored in a header and a changing list", async () => {
    const extraTools: string[] = [];
    const handler = createMcpHandler(() => modernServer(extraTools), { legacy: "reject" });
    await using server = await listen(async (request, response) => {
      const init = { method: request.method, headers: request.headers as never, body: await buffer(request) };
      const reply = await handler.fetch(new Request(`${server.origin}/mcp`, init));
      response.writeHead(reply.status, Object.fromEntries(reply.headers));
      for await (const chunk of reply.body ?? []) response.write(chunk);
      response.end();
    });
    await using gateway = openTestGateway({ up: { url: `${server.origin}/mcp` } });
    expect(await gateway.call("mcp.up.add", { a: 1, b: 2, region: "eu" })).toEqual({ sum: 3 });
    expect(gateway.status()[0]?.protocolVersion).toBe("2026-07-28");
    extraTools.push("later");
    handler.notify.toolsChanged();
    await expect.poll(() => gateway.list().map(({ name }) => name), { timeout: 10_000 }).toContain("mcp.up.later");
    await handler.close();
  });
});
