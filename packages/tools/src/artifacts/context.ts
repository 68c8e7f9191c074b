import type { Caller, Catalog, JsonText, Limits } from "@spangate/core";
import type { Jobs } from "@spangate/models";
import type { Store } from "@spangate/store";
import type { ToolContext } from "../context.ts";

/** Runs a program with a caller's rights and nobody to ask for approval, and gives its value. A failure throws. */
export type RunAs = (
  caller: Caller,
  program: { readonly code: string; readonly input: unknown; readonly signal: AbortSignal },
) => Promise<JsonText>;

/** What an agent's job needs. */
export interface AgentServices {
  readonly store: Store;
  readonly limits: Limits;
  readonly runAs: RunAs;
}

export interface ArtifactContext extends ToolContext {
  readonly jobs: Jobs;
  readonly catalog: Pick<Catalog<never>, "builtIn">;
  /** Where people reach this server. */
  publicUrl(): string;
  /** Whether the calling program is itself an agent's run. */
  readonly inJob?: boolean;
}
