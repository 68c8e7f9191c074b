import { homedir } from "node:os";
import { type Command, Option } from "commander";
import { type ClientName, clientNames, clients, serverName } from "../../setup/clients.ts";
import { httpTarget, stdioTarget } from "../../setup/target.ts";
import type { StoreOptions } from "../options.ts";
import { addServerOptions, type ServerOptions } from "../server-options.ts";
import { print } from "../terminal.ts";

interface SetupOptions extends StoreOptions, ServerOptions {
  readonly agent: ClientName;
  readonly url: string;
  readonly auth?: string;
  readonly stdio?: boolean;
  readonly scope: "user" | "project";
  readonly dryRun?: boolean;
}

export function setupCommand(program: Command): void {
  const command = program
    .command("setup")
    .description("add Spangate to an MCP client's config, keeping the rest of the file")
    .addOption(new Option("--agent <client>", "the client").choices(clientNames).makeOptionMandatory())
    .addOption(
      new Option("--scope <scope>", "your own config, or the one in this folder")
        .choices(["user", "project"])
        .default("user"),
    )
    .option("--url <url>", "the running server", "http://127.0.0.1:4318/mcp")
    .addOption(new Option("--auth [variable]", "send the API key that this variable holds").preset("SPANGATE_API_KEY"))
    .option("--dry-run", "print the entry and its file, and change nothing")
    .addOption(
      new Option(
        "--stdio",
        "have the client start `spangate stdio`, with the store and server options given here",
      ).conflicts(["url", "auth"]),
    );
  addServerOptions(command).action(() => setUp(command));
}

async function setUp(command: Command): Promise<void> {
  const options = command.optsWithGlobals<SetupOptions>();
  const { agent, url, auth, stdio, scope, dryRun, demo, readOnly, mode, sql } = options;
  if (!stdio && (demo || readOnly || mode !== "code" || !sql)) {
    command.error(
      "--demo, --read-only, --mode and --no-sql go with --stdio. Over HTTP, give them to `spangate serve`.",
    );
  }
  if (!sql && mode === "code") command.error("--no-sql goes with --mode direct.");

  const { env, platform } = process;
  const client = clients[agent];
  const target = stdio ? stdioTarget(options, env) : httpTarget(url, auth);
  const { configFile, planSetup } = await import("../../setup/configure.ts");
  const file = configFile(client, { home: homedir(), platform, env }, scope === "project" ? process.cwd() : undefined);
  const { change, entryText, apply } = await planSetup(client, file, target);

  if (change === "none") return print(`${file} already has "${serverName}". Nothing was changed.`);
  if (dryRun) return print(`Would ${change} this in ${file}:\n\n${entryText}`);
  await apply();
  print(`${change === "add" ? "Added" : "Updated"} "${serverName}" in ${file}.`);
  if (auth) print(`Set ${auth}, where ${client.title} runs, to a key from \`spangate keys create\`.`);
  print(`Restart ${client.title} to connect${"url" in target ? ` to ${target.url}` : ""}.`);
}
