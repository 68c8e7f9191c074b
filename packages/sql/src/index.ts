export type * from "./catalog.ts";
export type * from "./checked-query.ts";
