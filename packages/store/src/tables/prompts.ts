import type { Tables } from "../table.ts";

export const promptsTables = {} satisfies Tables;
