import { resolve } from "node:path";
import { distPath, type Environment, ToolError } from "@spangate/core";
import type { StoreOptions } from "../cli/options.ts";
import type { ServerOptions } from "../cli/server-options.ts";
import type { HttpTarget, StdioTarget } from "./clients.ts";

// No message here repeats its input, which may be a secret.

export function httpTarget(address: string, keyVariable: string | undefined): HttpTarget {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ToolError(
      "invalid_input",
      "--url is not an http or https URL.",
      "Give one such as http://127.0.0.1:4318/mcp.",
    );
  }
  if (url.username || url.password || url.search) {
    throw new ToolError(
      "invalid_input",
      "--url has a user, a password or a query, and no secret is written to a client's config.",
      "Leave that out. With --auth the client reads an API key from a variable.",
    );
  }
  if (keyVariable !== undefined && !/^[A-Z_][A-Z\d_]*$/.test(keyVariable)) {
    throw new ToolError(
      "invalid_input",
      "--auth takes the name of a variable, in capitals, and never the key itself.",
      "Give one such as SPANGATE_API_KEY.",
    );
  }
  return { url: url.origin + url.pathname.replace(/(\/mcp)?\/*$/, "/mcp"), keyVariable };
}

/** A client starts the server in a folder of its own choosing, so a path is made absolute. */
function place(flag: string, value: string): string {
  if (!value.includes("://")) return resolve(value);
  if (!/:\/\/[^/@]*:.*@|password=/i.test(value)) return value;
  throw new ToolError(
    "invalid_input",
    `${flag} holds a password, and no secret is written to a client's config.`,
    "Put the password in ~/.pgpass and leave it out of the URL, or connect over HTTP.",
  );
}

/** Starts this very installation, whatever is on the client's PATH. */
export function stdioTarget(options: StoreOptions & ServerOptions, env: Environment): StdioTarget {
  const { db, stateDb, readDb, config, schema, mode, demo, readOnly, sql } = options;
  const places = Object.entries({ "--db": db, "--state-db": stateDb, "--read-db": readDb, "--config": config });
  const switches = Object.entries({ "--demo": demo, "--read-only": readOnly, "--no-sql": !sql });
  return {
    command: process.execPath,
    args: [
      distPath("../bin/spangate.js"),
      "stdio",
      ...places.flatMap(([flag, value]) => (value ? [flag, place(flag, value)] : [])),
      ...(schema ? ["--schema", schema] : []),
      ...(mode === "code" ? [] : ["--mode", mode]),
      ...switches.flatMap(([flag, given]) => (given ? flag : [])),
    ],
    ...(env.SPANGATE_HOME && { env: { SPANGATE_HOME: resolve(env.SPANGATE_HOME) } }),
  };
}
