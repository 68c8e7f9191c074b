export * from "./run.ts";
export * from "./sandbox.ts";
