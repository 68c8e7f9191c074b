import type { Command } from "commander";
import { appFor } from "../options.ts";
import { print } from "../terminal.ts";

export function backupCommand(program: Command): void {
  program
    .command("backup")
    .description("write a consistent copy of a SQLite store, even while it is in use")
    .argument("<file>", "where to write it; an existing file is never replaced")
    .action(async (file: string, _options: unknown, command: Command) => {
      await using app = await appFor(command);
      const { backupStore } = await import("@spangate/store");
      const { path, bytes } = await backupStore(app.store, file);
      print(`Wrote ${path} (${bytes} bytes).`);
    });
}
