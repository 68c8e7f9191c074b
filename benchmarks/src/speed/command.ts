import type { Command } from "commander";

export function speedCommand(program: Command): void {
  program.command("speed", { isDefault: true }).description("measure the table of targets");
}
