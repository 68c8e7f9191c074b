import type { UpstreamStatus } from "@spangate/gateway";
import type { Command } from "commander";
import { appFor } from "../options.ts";
import { print, textTable } from "../terminal.ts";

function describe(servers: readonly UpstreamStatus[]): string {
  if (servers.length === 0) return 'No upstream servers. Add them under "mcpServers" in the config.';
  const table = textTable(
    ["server", "state", "transport", "protocol", "tools"],
    servers.map(({ name, state, transport, protocolVersion = "", tools }) => [
      name,
      state,
      transport,
      protocolVersion,
      tools,
    ]),
  );
  const errors = servers.flatMap(({ name, lastError }) =>
    lastError ? [`Last error of ${name}, at ${lastError.at}: ${lastError.message}`] : [],
  );
  return [table, ...errors].join("\n\n");
}

export function statusCommand(program: Command): void {
  program
    .command("status")
    .description("connect to each upstream MCP server, and show its state and last error")
    .option("--json", "print them as JSON")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      await using app = await appFor(command);
      const { upstreamReport } = await import("../../upstreams/open.ts");
      await app.upstreams.tried();
      const servers = await upstreamReport(app.upstreams, app.store);
      print(json ? JSON.stringify(servers) : describe(servers));
    });
}
