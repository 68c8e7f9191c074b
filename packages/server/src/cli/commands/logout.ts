import type { Command } from "commander";
import { appFor } from "../options.ts";
import { print } from "../terminal.ts";

export function logoutCommand(program: Command): void {
  program
    .command("logout")
    .description("delete the stored login to an upstream MCP server, and have it revoked")
    .argument("<server>", 'its name under "mcpServers" in the config')
    .action(async (server: string, _: unknown, command: Command) => {
      await using app = await appFor(command);
      const messages = {
        none: `No login to ${server} is stored.`,
        revoked: `Logged out of ${server}.`,
        forgotten: `Logged out of ${server}. It did not revoke the tokens: remove Spangate in your account there too.`,
      };
      print(messages[await app.upstreams.logOut(server)]);
    });
}
