import type { Tables } from "../table.ts";

export const gatewayTables = {} satisfies Tables;
