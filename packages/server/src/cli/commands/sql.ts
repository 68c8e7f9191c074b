import type { Command } from "commander";

export function sqlCommand(_program: Command): void {}
