import type { Tables } from "../table.ts";

export const artifactsTables = {} satisfies Tables;
