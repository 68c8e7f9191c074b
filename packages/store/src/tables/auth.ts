import type { Tables } from "../table.ts";

export const authTables = {} satisfies Tables;
