import type { FullRow, StoredRow } from "../table.ts";
import { artifactsTables } from "./artifacts.ts";
import { authTables } from "./auth.ts";
import { copiesTables } from "./copies.ts";
import { datasetsTables } from "./datasets.ts";
import { evaluationsTables } from "./evaluations.ts";
import { gatewayTables } from "./gateway.ts";
import { jobsTables } from "./jobs.ts";
import { programsTables } from "./programs.ts";
import { promptsTables } from "./prompts.ts";
import { ragTables } from "./rag.ts";
import { savedProgramsTables } from "./saved-programs.ts";
import { telemetryTables } from "./telemetry.ts";

export * from "./artifacts.ts";
export * from "./auth.ts";
export * from "./datasets.ts";
export * from "./evaluations.ts";
export * from "./gateway.ts";
export * from "./jobs.ts";
export * from "./programs.ts";
export * from "./prompts.ts";
export * from "./rag.ts";
export * from "./saved-programs.ts";
export * from "./telemetry.ts";

export const tables = {
  ...telemetryTables,
  ...programsTables,
  ...savedProgramsTables,
  ...gatewayTables,
  ...promptsTables,
  ...datasetsTables,
  ...jobsTables,
  ...evaluationsTables,
  ...ragTables,
  ...artifactsTables,
  ...authTables,
  ...copiesTables,
};

type Declared = typeof tables;

/** The stored tables, for Kysely. */
export type Database = { [Name in keyof Declared]: StoredRow<Declared[Name]> };

/** The rows of `store.relation`. */
export type Relations = { [Name in keyof Declared]: FullRow<Declared[Name]> };
