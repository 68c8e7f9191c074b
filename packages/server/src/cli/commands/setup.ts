import type { Command } from "commander";

export function setupCommand(_program: Command): void {}
