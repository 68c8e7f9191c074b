import { spawn } from "node:child_process";
import type { Command } from "commander";
import { appFor } from "../options.ts";
import { print } from "../terminal.ts";

const PATIENCE_MS = 600_000;

/** None of these goes through a shell, where the address's `&` would end the command. */
function openBrowser({ href }: URL): void {
  const openers: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
    darwin: ["open"],
    win32: ["rundll32", "url.dll,FileProtocolHandler"],
  };
  const [opener, ...args] = openers[process.platform] ?? ["xdg-open"];
  spawn(opener, [...args, href], { stdio: "ignore", detached: true })
    .on("error", () => print("No browser could be opened here."))
    .unref();
}

export function loginCommand(program: Command): void {
  program
    .command("login")
    .description("authorize Spangate with an upstream MCP server by OAuth")
    .argument("<server>", 'its name under "mcpServers" in the config')
    .option("--no-browser", "only print the address")
    .action(async (server: string, { browser }: { browser: boolean }, command: Command) => {
      await using app = await appFor(command);
      await app.upstreams.logIn(server, {
        signal: AbortSignal.timeout(PATIENCE_MS),
        show(url) {
          print(`To log in to ${server}, open this address:\n${url.href}`);
          if (browser && process.stdout.isTTY) openBrowser(url);
        },
      });
      print(`Logged in to ${server}.`);
    });
}
