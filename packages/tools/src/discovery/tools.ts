import { describeTools } from "./describe.ts";
import { createSearchTools } from "./search.ts";

export type { DiscoveryContext } from "./entries.ts";

export const discoveryTools = [createSearchTools(), describeTools];
