// An MCP server on the official SDK whose tools do nothing. With the argument `http` it prints its address.
import { serve } from "@hono/node-server";
import { McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function emptyTools(count: number): McpServer {
  const server = new McpServer({ name: "bare", version: "1" });
  for (let number = 0; number < count; number++) {
    server.registerTool(`empty${number}`, { annotations: { readOnlyHint: true } }, () => ({
      content: [{ type: "text", text: "1" }],
    }));
  }
  return server;
}

/** Stateless, and in plain JSON, which is quicker than the event stream that the SDK sends by default. */
async function answer(request: Request): Promise<Response> {
  if (request.method !== "POST") return new Response(null, { status: 405 });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await emptyTools(1).connect(transport);
  return transport.handleRequest(request);
}

if (process.argv[2] === "http") {
  serve({ fetch: answer, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}/mcp`));
} else {
  serveStdio(() => emptyTools(500));
}
