import type { Tables } from "../table.ts";

export const datasetsTables = {} satisfies Tables;
