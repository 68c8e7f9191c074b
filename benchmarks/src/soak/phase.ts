import type { Random } from "@spangate/traces";
import type { Backend, Database } from "./database.ts";
import type { Report } from "./report.ts";

export interface Sizes {
  readonly clients: number;
  readonly seconds: number;
  readonly kills: number;
  readonly runs: number;
  /** Multiplies the times that the trials of limits are allowed. */
  readonly slack: number;
  /** The limits to try, or all. */
  readonly limit?: readonly string[];
}

export interface PhaseContext extends Sizes {
  readonly backend: Backend;
  readonly database: Database;
  readonly random: Random;
  readonly report: Report;
}

export type Phase = (context: PhaseContext) => Promise<void>;
