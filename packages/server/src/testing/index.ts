export * from "./clients.ts";
export * from "./credentials.ts";
export * from "./processes.ts";
export * from "./test-app.ts";
