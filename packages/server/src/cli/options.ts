import { type Command, InvalidArgumentError } from "commander";
import type { App, AppOptions } from "../app.ts";

/** The options that every command takes. */
export type StoreOptions = Pick<AppOptions, "db" | "stateDb" | "readDb" | "schema" | "config">;

export function addStoreOptions(program: Command): Command {
  return program
    .option(
      "--db <path-or-url>",
      "SQLite file, postgres:// URL or Phoenix database (default: spangate.db in $SPANGATE_HOME, else ~/.spangate)",
    )
    .option("--schema <name>", "PostgreSQL schema of --db")
    .option("--read-db <url>", "PostgreSQL read replica for agent SQL")
    .option("--state-db <path-or-url>", "where Spangate keeps its own state when --db is a Phoenix database")
    .option("--config <file>", "config file (default: config.json beside the default store)");
}

/** Opens the app on the store and config that the command line names. Use it with `await using`. */
export async function appFor(command: Command, options: AppOptions = {}): Promise<App> {
  const { openApp } = await import("../app.ts");
  const { db, stateDb, readDb, schema, config } = command.optsWithGlobals<StoreOptions>();
  return openApp({ db, stateDb, readDb, schema, config, ...options });
}

export function wholeNumber(most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) > most)
      throw new InvalidArgumentError(`Give a whole number up to ${most}.`);
    return Number(text);
  };
}
