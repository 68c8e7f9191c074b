import { declareTools, localCaller, refusal } from "@spangate/core";
import type { Command } from "commander";
import { appFor } from "../options.ts";
import { print } from "../terminal.ts";

export function typesCommand(program: Command): void {
  program
    .command("types")
    .description("print TypeScript declarations of every tool, for an editor")
    .addHelpText("after", "\nExample:\n  spangate types > spangate.d.ts")
    .action(async (_options: unknown, command: Command) => {
      await using app = await appFor(command);
      await app.upstreams.tried();
      for (const { name, state, lastError } of app.upstreams.status()) {
        if (state !== "ready" && lastError)
          print(`The tools of ${name} are left out: ${lastError.message}.`, process.stderr);
      }
      const rights = { caller: localCaller, policy: app.policy };
      print(declareTools(app.catalog.list().filter((tool) => !refusal(tool, rights))).trimEnd());
    });
}
