import type { Tables } from "../table.ts";

export const jobsTables = {} satisfies Tables;
