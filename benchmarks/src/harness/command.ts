import type { Command } from "commander";

export function harnessCommand(program: Command): void {
  program.command("harness").description("ask the questions in retrieval, SQL and code mode");
}
