import type { Tables } from "../table.ts";

export const programsTables = {} satisfies Tables;
