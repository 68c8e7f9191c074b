import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

/** A server on the official SDK, to be served in the stateless protocol alone. */
export function modernServer(extraTools: readonly string[] = []): McpServer {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool(
    "add",
    {
      inputSchema: z.object({
        a: z.number(),
        b: z.number(),
        region: z.string().optional().meta({ "x-mcp-header": "Region" }),
      }),
      outputSchema: z.object({ sum: z.number() }),
    },
    ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }),
  );
  for (const name of extraTools) server.registerTool(name, {}, () => ({ content: [] }));
  return server;
}

if (import.meta.main) serveStdio(() => modernServer(), { legacy: "reject" });
