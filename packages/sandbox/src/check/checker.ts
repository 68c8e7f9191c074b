import type { Call, Catalog } from "@spangate/core";
import type { ProgramError } from "../run.ts";
import type { ProgramContext } from "../run-state.ts";

export interface TypeChecker {
  sureFault(code: string, catalog: Catalog<ProgramContext>, call: Call): Promise<ProgramError | undefined>;
  improve(error: ProgramError, code: string, catalog: Catalog<ProgramContext>, call: Call): Promise<ProgramError>;
  close(): Promise<void>;
}

export function createTypeChecker(): TypeChecker {
  return { sureFault: async () => undefined, improve: async (error) => error, close: async () => {} };
}
