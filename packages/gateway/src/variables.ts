import { type Environment, ToolError } from "@spangate/core";
import type { ServerConfig } from "./config.ts";
import type { Secrets } from "./secrets.ts";

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `{env:NAME}`, and VS Code's `${input:name}`. */
const REFERENCE = /(?:\$\{(?:env:)?|\{env:)((?:input:[\w-]+)|[A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** The config with its variables filled in. Each credential that it holds is told to `secrets`. */
export function expandConfig<Config extends ServerConfig>(config: Config, env: Environment, secrets: Secrets): Config {
  const expand = (template: string, name = ""): string => {
    const text = template.replace(REFERENCE, (_, variable: string, fallback?: string) => {
      const value = env[variable] || (fallback ?? env[variable]);
      if (value === undefined) {
        throw new ToolError(
          "unavailable",
          `its config uses the environment variable ${variable}, which is not set`,
          "Set it where Spangate starts, or give the value in the config.",
        );
      }
      secrets.notice(variable, value);
      return value;
    });
    secrets.notice(name, text);
    return text;
  };
  const expandEach = (texts: Readonly<Record<string, string>>): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, value]) => [name, expand(value, name)]));

  if (config.transport === "stdio") {
    const args = config.args.map((arg, index) => {
      const flag = config.args[index - 1] ?? "";
      return expand(arg, /^--?[\w-]+$/.test(flag) && !arg.startsWith("-") ? flag : "");
    });
    const cwd = config.cwd && expand(config.cwd);
    return { ...config, command: expand(config.command), args, env: expandEach(config.env), cwd };
  }
  const url = expand(config.url);
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new ToolError("unavailable", "its url is not an http:// or https:// address", "Mend it in the config.");
  }
  const oauth = config.oauth && {
    ...config.oauth,
    clientId: config.oauth.clientId && expand(config.oauth.clientId),
    clientSecret: config.oauth.clientSecret && expand(config.oauth.clientSecret, "secret"),
  };
  return { ...config, url, headers: expandEach(config.headers), oauth };
}
