import type { Command } from "commander";

export function approvalsCommand(_program: Command): void {}
