import { type Command, Option } from "commander";
import type { App } from "../app.ts";
import { appFor } from "./options.ts";

/** The options that `serve` and `stdio` share. */
export interface ServerOptions {
  readonly mode: "code" | "direct";
  readonly sql: boolean;
  readonly readOnly?: boolean;
  readonly demo?: boolean;
}

export function addServerOptions(command: Command): Command {
  return command
    .option("--demo", "add the synthetic project `demo` (in demo.db, unless --db is given)")
    .option("--read-only", "refuse every tool that is not a read")
    .addOption(
      new Option("--mode <mode>", "one run_program tool, or each tool as an MCP tool")
        .choices(["code", "direct"])
        .default("code"),
    )
    .option("--no-sql", "leave out the SQL tools, for a retrieval-only server with --mode direct");
}

export function serverApp(
  command: Command,
  { mode, sql, readOnly, demo }: ServerOptions,
  lifetime: "stdio" | "serve",
): Promise<App> {
  if (!sql && mode === "code") command.error("--no-sql goes with --mode direct.");
  return appFor(command, { noSql: !sql, readOnly, demo, lifetime });
}
