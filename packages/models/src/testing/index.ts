export * from "./local-provider.ts";
export * from "./model-server.ts";
export type { ToolCall, Turn } from "./protocols.ts";
