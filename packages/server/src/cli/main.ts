import { ToolError } from "@spangate/core";
import { Command } from "commander";
import { version } from "../version.ts";
import { approvalsCommand } from "./commands/approvals.ts";
import { backupCommand } from "./commands/backup.ts";
import { datasetsCommand } from "./commands/datasets.ts";
import { filesCommand } from "./commands/files.ts";
import { importCommand } from "./commands/import.ts";
import { keysCommand } from "./commands/keys.ts";
import { loginCommand } from "./commands/login.ts";
import { logoutCommand } from "./commands/logout.ts";
import { runCommand } from "./commands/run.ts";
import { serveCommand } from "./commands/serve.ts";
import { setupCommand } from "./commands/setup.ts";
import { sqlCommand } from "./commands/sql.ts";
import { statusCommand } from "./commands/status.ts";
import { stdioCommand } from "./commands/stdio.ts";
import { typesCommand } from "./commands/types.ts";
import { usersCommand } from "./commands/users.ts";
import { addStoreOptions } from "./options.ts";

const program = addStoreOptions(new Command("spangate"))
  .description("One MCP tool that runs an agent's program against LLM traces and other MCP servers.")
  .version(version)
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help for usage.");

for (const add of [
  serveCommand,
  stdioCommand,
  runCommand,
  sqlCommand,
  importCommand,
  datasetsCommand,
  filesCommand,
  approvalsCommand,
  statusCommand,
  loginCommand,
  logoutCommand,
  typesCommand,
  keysCommand,
  usersCommand,
  setupCommand,
  backupCommand,
])
  add(program);

// A reader such as `head` closes the pipe once it has enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof ToolError)) throw error;
  console.error([`spangate: ${error.message}`, error.hint].filter(Boolean).join("\n"));
  process.exitCode = 1;
}
