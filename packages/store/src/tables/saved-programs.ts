import type { Tables } from "../table.ts";

export const savedProgramsTables = {} satisfies Tables;
