import type { Tables } from "../table.ts";

export const evaluationsTables = {} satisfies Tables;
