import { finished } from "node:stream/promises";
import { localCaller } from "@spangate/core";
import type { Command } from "commander";
import { stopSignal, untilAborted } from "../lifetime.ts";
import { addServerOptions, type ServerOptions, serverApp } from "../server-options.ts";

export function stdioCommand(program: Command): void {
  addServerOptions(
    program.command("stdio").description("serve MCP on standard input and output; many can share one store"),
  ).action(async (options: ServerOptions, command: Command) => {
    const stop = stopSignal();
    await using app = await serverApp(command, options, "stdio");
    const [{ serveStdio }, { createMcpServer }, { surfaces }] = await Promise.all([
      import("@modelcontextprotocol/server/stdio"),
      import("../../mcp/server.ts"),
      import("../../mcp/surfaces.ts"),
    ]);
    const surface = surfaces[options.mode](app);
    const connection = serveStdio(() => createMcpServer({ app, surface, caller: localCaller }));
    await Promise.race([untilAborted(stop), finished(process.stdin).catch(() => undefined)]);
    await connection.close();
  });
}
