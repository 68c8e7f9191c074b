export { canStartPostgres, type PostgresServer, startPostgres } from "./postgres-server.ts";
export * from "./test-store.ts";
