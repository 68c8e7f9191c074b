import type { Command } from "commander";

export function filesCommand(_program: Command): void {}
