import { fileURLToPath } from "node:url";
import { type Call, createCatalog, createPolicy, defaultLimits, invoke, localCaller } from "@spangate/core";
import { mcpServersSchema } from "../config.ts";
import { createGateway, type Gateway, type GatewayOptions } from "../gateway.ts";
import type { Credentials } from "../oauth/credentials.ts";

export * from "./http-mock.ts";
export { mockTool, readOnly } from "./mock.ts";
export * from "./oauth-mock.ts";

interface StdioEntry {
  readonly command: string;
  readonly args: string[];
  readonly env?: Record<string, string>;
}

const script = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The config entry of one of the reference servers from npm. */
export function realServer(name: "everything" | "filesystem" | "memory", ...args: string[]): StdioEntry {
  const main = script(`../../../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [main, ...args] };
}

export function stdioMock(env: Record<string, string> = {}): StdioEntry {
  return { command: process.execPath, args: [script("./stdio-mock.ts")], env };
}

export const modernStdioServer: StdioEntry = { command: process.execPath, args: [script("./modern-server.ts")] };

function memoryCredentials(): Credentials {
  const logins = new Map<string, string>();
  return {
    load: async (key) => logins.get(key),
    save: async (key, login) => void logins.set(key, login),
    remove: async (key) => void logins.delete(key),
    exclusively: (_, work) => work(),
  };
}

export interface TestGateway extends Gateway {
  readonly logged: object[];
  call(name: string, input?: unknown, overrides?: Partial<Call>): Promise<ReturnType<typeof JSON.parse>>;
}

/** A gateway on the `mcpServers` section of a config, whose tools are called through `invoke` with all allowed. */
export function openTestGateway(servers: unknown, options: Partial<GatewayOptions> = {}): TestGateway {
  const logged: object[] = [];
  const record = (fields: object): void => void logged.push(fields);
  const shared = { limits: options.limits ?? defaultLimits, log: { info: record, warn: record, error: record } };
  const gateway = createGateway({
    ...shared,
    servers: mcpServersSchema.parse(servers),
    credentials: memoryCredentials(),
    ...options,
  });
  const catalog = createCatalog([], gateway);
  const policy = createPolicy({ "*": "allow" });
  const context: Call = { ...shared, policy, caller: localCaller, signal: new AbortController().signal };
  return {
    ...gateway,
    logged,
    call: (name, input, overrides) => invoke(catalog, name, input, { ...context, ...overrides }),
  };
}
