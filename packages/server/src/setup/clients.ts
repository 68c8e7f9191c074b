import { join } from "node:path";
import type { Environment } from "@spangate/core";

export type Entry = Record<string, unknown>;

export interface HttpTarget {
  readonly url: string;
  /** The variable that holds an API key. Without one, a server that has auth on asks for a sign-in. */
  readonly keyVariable?: string;
}

export interface StdioTarget {
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export interface Machine {
  readonly home: string;
  readonly platform: NodeJS.Platform;
  readonly env: Environment;
}

export interface Client {
  readonly title: string;
  /** The key that its servers stand under. */
  readonly section: string;
  readonly projectFile: string;
  userFile(machine: Machine): string;
  /** Whether it reads a `.jsonc` file in place of the `.json` one. */
  readonly readsJsonc?: boolean;
  http(target: HttpTarget): Entry;
  stdio(target: StdioTarget): Entry;
  /** The words of its own command that adds a server, if it has one that asks no questions. */
  addCommand?(url: string): string[];
}

export const serverName = "spangate";

const xdgConfig = ({ env, home }: Machine): string => env.XDG_CONFIG_HOME || join(home, ".config");

function appData(machine: Machine): string {
  const { platform, home, env } = machine;
  if (platform === "darwin") return join(home, "Library", "Application Support");
  return platform === "win32" ? env.APPDATA || join(home, "AppData", "Roaming") : xdgConfig(machine);
}

/** `opening` is how the client starts a reference to a variable. */
function bearer(opening: string, keyVariable: string | undefined): Entry {
  return keyVariable ? { headers: { Authorization: `Bearer ${opening}${keyVariable}}` } } : {};
}

const typedHttp =
  (opening: string): Client["http"] =>
  ({ url, keyVariable }) => ({ type: "http", url, ...bearer(opening, keyVariable) });
const typedStdio: Client["stdio"] = (target) => ({ type: "stdio", ...target });
const mcpAdd =
  (program: string) =>
  (url: string): string[] => [program, "mcp", "add", "--scope", "user", "--transport", "http", serverName, url];

export const clientNames = ["claude", "codex", "cursor", "gemini", "opencode", "vscode"] as const;
export type ClientName = (typeof clientNames)[number];

export const clients: Readonly<Record<ClientName, Client>> = {
  claude: {
    title: "Claude Code",
    section: "mcpServers",
    projectFile: ".mcp.json",
    userFile: ({ env, home }) => join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    http: typedHttp("${"),
    stdio: typedStdio,
    addCommand: mcpAdd("claude"),
  },
  codex: {
    title: "Codex",
    section: "mcp_servers",
    projectFile: ".codex/config.toml",
    userFile: ({ env, home }) => join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    http: ({ url, keyVariable }) => ({ url, ...(keyVariable && { bearer_token_env_var: keyVariable }) }),
    stdio: (target) => ({ ...target }),
    addCommand: (url) => ["codex", "mcp", "add", serverName, "--url", url],
  },
  cursor: {
    title: "Cursor",
    section: "mcpServers",
    projectFile: ".cursor/mcp.json",
    userFile: ({ home }) => join(home, ".cursor", "mcp.json"),
    http: ({ url, keyVariable }) => ({ url, ...bearer("${env:", keyVariable) }),
    stdio: typedStdio,
  },
  gemini: {
    title: "Gemini CLI",
    section: "mcpServers",
    projectFile: ".gemini/settings.json",
    userFile: ({ env, home }) => join(env.GEMINI_CLI_HOME || home, ".gemini", "settings.json"),
    http: typedHttp("${"),
    stdio: (target) => ({ ...target }),
    addCommand: mcpAdd("gemini"),
  },
  opencode: {
    title: "OpenCode",
    section: "mcp",
    projectFile: "opencode.json",
    userFile: (machine) => join(xdgConfig(machine), "opencode", "opencode.json"),
    readsJsonc: true,
    http: ({ url, keyVariable }) => ({
      type: "remote",
      url,
      ...(keyVariable && { oauth: false }),
      ...bearer("{env:", keyVariable),
    }),
    stdio: ({ command, args, env }) => ({
      type: "local",
      command: [command, ...args],
      ...(env && { environment: env }),
    }),
  },
  vscode: {
    title: "VS Code",
    section: "servers",
    projectFile: ".vscode/mcp.json",
    userFile: (machine) => join(appData(machine), "Code", "User", "mcp.json"),
    http: typedHttp("${env:"),
    stdio: typedStdio,
    addCommand: (url) => ["code", "--add-mcp", JSON.stringify({ name: serverName, ...clients.vscode.http({ url }) })],
  },
};

const shellWord = (word: string): string => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** What connects this client with no Spangate on its machine: a command, or else the text of `file`. */
export function lineToCopy(client: Client, url: string): { readonly text: string; readonly file?: string } {
  if (client.addCommand) return { text: client.addCommand(url).map(shellWord).join(" ") };
  return {
    text: JSON.stringify({ [client.section]: { [serverName]: client.http({ url }) } }),
    file: client.projectFile,
  };
}
