import type { Command } from "commander";

export function stdioCommand(_program: Command): void {}
