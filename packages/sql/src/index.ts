export type * from "./catalog.ts";
export type * from "./checked-query.ts";
export { allowedFunctions, tableFunctions } from "./functions.ts";
export { loadGuard } from "./guard.ts";
export { scopeOf, visibleTables } from "./table-sql.ts";
