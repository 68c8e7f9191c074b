import type { CallScope, Jobs, Models } from "@spangate/models";
import type { Store } from "@spangate/store";
import type { ToolContext } from "../context.ts";

export interface RetrievedChunk {
  /** What the model is shown. */
  readonly text: string;
  /** What is kept with the run. */
  readonly record: Readonly<Record<string, unknown>>;
}

/** The best chunks of a RAG store. Throws for a store that is missing or not ready; with no query it only checks that. */
export type Retrieve = (
  request: { readonly store_id: string; readonly query?: string },
  scope: CallScope,
) => Promise<RetrievedChunk[]>;

/** What the jobs of this topic need. */
export interface EvaluationServices {
  readonly store: Store;
  readonly models: Models;
  readonly retrieve: Retrieve;
}

export interface EvaluationContext extends ToolContext, EvaluationServices {
  readonly jobs: Jobs;
}
