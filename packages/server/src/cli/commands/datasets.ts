import type { Command } from "commander";

export function datasetsCommand(_program: Command): void {}
