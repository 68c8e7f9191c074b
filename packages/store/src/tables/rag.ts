import type { Tables } from "../table.ts";

export const ragTables = {} satisfies Tables;
