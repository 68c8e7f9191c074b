export { writerPragmas } from "../sqlite/file.ts";
export { ask, endless } from "./agent-sql.ts";
export * from "./phoenix-layout.ts";
export { canStartPgvector, canStartPostgres, type PostgresServer, startPostgres } from "./postgres-server.ts";
export * from "./sample-spans.ts";
export * from "./test-store.ts";
