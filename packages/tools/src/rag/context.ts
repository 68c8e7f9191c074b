import type { Limits } from "@spangate/core";
import type { Jobs, Models } from "@spangate/models";
import type { Store } from "@spangate/store";
import type { ToolContext } from "../context.ts";

export interface RagServices {
  readonly store: Store;
  readonly models: Models;
  readonly limits: Limits;
}

export interface RagContext extends ToolContext, RagServices {
  readonly jobs: Jobs;
}
