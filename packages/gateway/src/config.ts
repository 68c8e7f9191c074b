import { z } from "zod";

type Texts = Readonly<Record<string, string>>;

interface CommonConfig {
  readonly enabled: boolean;
  readonly startupTimeoutMs: number;
  readonly callTimeoutMs: number | undefined;
  readonly includeTools: readonly string[] | undefined;
  readonly excludeTools: readonly string[];
}

export interface StdioConfig extends CommonConfig {
  readonly transport: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Texts;
  readonly cwd: string | undefined;
}

export interface RemoteConfig extends CommonConfig {
  readonly transport: "http" | "sse";
  readonly url: string;
  readonly headers: Texts;
  /** Absent when the config turns OAuth off or sends its own Authorization header. */
  readonly oauth: z.output<typeof oauthSchema> | undefined;
}

export type ServerConfig = StdioConfig | RemoteConfig;

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.record(z.string(), text).optional();
const names = z.array(z.string()).optional();
const seconds = z.number().positive().max(86_400).optional();
const kind = z
  .enum(["stdio", "local", "http", "streamable-http", "streamable_http", "streamableHttp", "remote", "sse"])
  .optional();

const oauthSchema = z.object({
  clientId: z.string().optional(),
  clientSecret: z.string().optional(),
  scope: z.string().optional(),
  scopes: names,
  callbackPort: z.int().min(1).max(65_535).optional(),
});

/** Each client spells these its own way. Keys that only a client understands, such as `autoApprove`, are dropped. */
const entrySchema = z.object({
  type: kind,
  transport: kind,
  command: z.union([z.string().min(1), z.array(z.string()).min(1)]).optional(),
  args: z.array(text).default([]),
  env: texts,
  environment: texts,
  envFile: z.never('envFile is not read. List each variable in "env", by value or by reference').optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  httpUrl: z.string().optional(),
  serverUrl: z.string().optional(),
  headers: texts,
  http_headers: texts,
  bearer_token_env_var: z.string().optional(),
  oauth: z.union([z.boolean(), oauthSchema]).default(true),
  enabled: z.boolean().default(true),
  disabled: z.boolean().default(false),
  startup_timeout_sec: seconds,
  tool_timeout_sec: seconds,
  includeTools: names,
  enabled_tools: names,
  excludeTools: names,
  disabled_tools: names,
  disabledTools: names,
});

/** Shorter than a program's default time, so that a program hears why a server did not start. */
const STARTUP_SECONDS = 20;

function toServerConfig(entry: z.output<typeof entrySchema>, context: z.RefinementCtx): ServerConfig {
  const common: CommonConfig = {
    enabled: entry.enabled && !entry.disabled,
    startupTimeoutMs: (entry.startup_timeout_sec ?? STARTUP_SECONDS) * 1000,
    callTimeoutMs: entry.tool_timeout_sec && entry.tool_timeout_sec * 1000,
    includeTools: entry.includeTools ?? entry.enabled_tools,
    excludeTools: [entry.excludeTools, entry.disabled_tools, entry.disabledTools].flatMap((list) => list ?? []),
  };
  const url = entry.url ?? entry.httpUrl ?? entry.serverUrl;
  const [command, ...args] = [entry.command ?? [], entry.command ? entry.args : []].flat();
  if (command && !url) {
    return {
      ...common,
      transport: "stdio",
      command,
      args,
      env: { ...entry.environment, ...entry.env },
      cwd: entry.cwd,
    };
  }
  if (url && !command) {
    const bearer = entry.bearer_token_env_var && { Authorization: `Bearer \${${entry.bearer_token_env_var}}` };
    const headers = { ...entry.http_headers, ...entry.headers, ...bearer };
    const authorized = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
    const oauth = authorized || entry.oauth === false ? undefined : entry.oauth === true ? {} : entry.oauth;
    return { ...common, transport: (entry.type ?? entry.transport) === "sse" ? "sse" : "http", url, headers, oauth };
  }
  context.addIssue('A server needs either "command", to start it, or "url", to reach it');
  return z.NEVER;
}

/** The `mcpServers` section of the config. */
export const mcpServersSchema = z
  .record(z.string().min(1), entrySchema.transform(toServerConfig))
  .superRefine((servers, context) => {
    const all = Object.keys(servers);
    for (const name of all) {
      const longer = all.find((other) => other.startsWith(`${name}.`));
      if (longer) context.addIssue(`mcp.${longer} could be a server or a tool of "${name}". Rename one of the two`);
    }
  })
  .default({});

export type McpServers = Readonly<Record<string, ServerConfig>>;
