export { type McpServers, mcpServersSchema } from "./config.ts";
export { createGateway, type Gateway, type GatewayOptions } from "./gateway.ts";
export type { Credentials } from "./oauth/credentials.ts";
export type { UpstreamStatus } from "./status.ts";
