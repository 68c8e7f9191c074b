import type { Call } from "@spangate/core";
import type { Store } from "@spangate/store";

/** What every tool gets. A topic that needs more extends it, and the server provides the union. */
export interface ToolContext extends Call {
  readonly store: Store;
}
