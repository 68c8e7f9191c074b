import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { version } from "../version.ts";

const program = `const { rows } = await executeSql(\`
  SELECT COUNT(DISTINCT t.id) AS n
  FROM span_annotations sa
  JOIN spans s ON s.id = sa.span_rowid
  JOIN traces t ON t.id = s.trace_rowid
  JOIN projects p ON p.id = t.project_rowid
  WHERE p.name = 'demo' AND sa.name = 'trail_error' AND sa.score = 1.0\`);
return rows[0].n;`;

/** Asks the running server one question as an agent would, and says how to connect a real one. */
export async function tour(url: string): Promise<void> {
  const client = new Client({ name: "spangate-tour", version });
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
  const { content } = await client.callTool({ name: "run_program", arguments: { code: program } });
  await client.close();
  console.log(`
The project "demo" holds synthetic traces. How many traces hit a high-impact error?
An agent sends this program to run_program:

${program.replace(/^/gm, "    ")}

Answer: ${content.map((block) => (block.type === "text" ? block.text : "")).join("")}

Connect Claude Code:

    claude mcp add --transport http spangate ${url}/mcp

Or open ${url} in a browser. Ctrl-C stops the server.`);
}
