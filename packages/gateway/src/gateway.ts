import {
  type Call,
  didYouMean,
  type Environment,
  type Limits,
  type Log,
  type Tool,
  ToolError,
  type UpstreamTools,
} from "@spangate/core";
import type { McpServers, ServerConfig } from "./config.ts";
import { spellingsOf } from "./names.ts";
import type { Credentials } from "./oauth/credentials.ts";
import type { LoginPrompt, LoginTarget } from "./oauth/login.ts";
import type { Logout } from "./oauth/logout.ts";
import type { UpstreamStatus } from "./status.ts";
import type { Upstream } from "./upstream.ts";
import { atMost, unlessAborted } from "./waiting.ts";

export interface GatewayOptions {
  readonly servers: McpServers;
  readonly limits: Limits;
  readonly log: Log;
  readonly credentials: Credentials;
  readonly onStatus?: (status: UpstreamStatus) => void;
  /** Fills the config's variables. Defaults to this process's. */
  readonly env?: Environment;
  /** Connects to a server when it is first needed, instead of at once. */
  readonly lazy?: boolean;
  /** Spangate's version, as told to servers. */
  readonly version?: string;
}

export interface Gateway extends UpstreamTools<Call>, AsyncDisposable {
  status(): UpstreamStatus[];
  /** Like `settled`, but waits out each server's whole start-up time. */
  tried(): Promise<void>;
  /** Has a person authorize Spangate with the server, and stores the tokens. */
  logIn(server: string, prompt: LoginPrompt): Promise<void>;
  /** Deletes the stored tokens, and has the server revoke them if it can. */
  logOut(server: string): Promise<Logout>;
  close(): Promise<void>;
}

interface Slot {
  readonly name: string;
  readonly config: ServerConfig;
  readonly spellings: readonly string[];
  status: UpstreamStatus;
  tools: readonly Tool<Call>[];
  upstream?: Promise<Upstream>;
}

/** A server that hangs at start must not use up the time of programs that only look for other tools. */
const SETTLING_MS = 10_000;

export function createGateway(options: GatewayOptions): Gateway {
  const { servers, env = process.env, version = "0" } = options;
  const spellings = spellingsOf(Object.keys(servers));
  const slots = Object.entries(servers).map(
    ([name, config]): Slot => ({
      name,
      config,
      spellings: spellings.get(name) ?? [],
      status: { name, transport: config.transport, state: config.enabled ? "idle" : "disabled", tools: 0 },
      tools: [],
    }),
  );
  const enabled = slots.filter(({ config }) => config.enabled);
  let listed: readonly Tool<Call>[] = [];
  let settlesAt: number | undefined;
  let closed = false;
  // A refresh that is cut short has spent the old refresh token and loses the new one, so closing waits for it.
  let renewals: Promise<unknown> = Promise.resolve();
  const credentials: Credentials = {
    ...options.credentials,
    exclusively(key, work) {
      const result = options.credentials.exclusively(key, work);
      renewals = Promise.allSettled([renewals, result]).then(() => undefined);
      return result;
    },
  };

  function open(slot: Slot): Promise<Upstream> {
    if (closed) throw new ToolError("unavailable", "Spangate is shutting down.");
    if (slot.upstream) return slot.upstream;
    slot.status = { ...slot.status, state: "connecting" };
    slot.upstream = import("./upstream.ts").then(
      ({ Upstream }) =>
        new Upstream({
          ...options,
          credentials,
          env,
          version,
          name: slot.name,
          config: slot.config,
          spellings: slot.spellings,
          onStatus(status) {
            slot.status = status;
            options.onStatus?.(status);
          },
          onTools(tools) {
            slot.tools = tools;
            listed = slots.flatMap((each) => each.tools);
          },
        }),
    );
    return slot.upstream;
  }

  function unknownServer(name: string): ToolError {
    const names = enabled.map((slot) => slot.name);
    return new ToolError(
      "not_found",
      `No upstream server is named ${name}.`,
      names.length > 0
        ? `${didYouMean(name, names)}The servers are: ${names.join(", ")}.`
        : 'None is enabled. Servers are added under "mcpServers" in the config.',
    );
  }

  function loginTarget(server: string): LoginTarget {
    const slot = slots.find((each) => each.spellings.includes(server));
    if (!slot) throw unknownServer(server);
    return { name: slot.name, config: slot.config, env, credentials };
  }

  async function tried(): Promise<void> {
    await Promise.all(enabled.map(async (slot) => (await open(slot)).firstAttempt));
  }

  async function close(): Promise<void> {
    closed = true;
    await Promise.all(slots.map(async (slot) => (await slot.upstream)?.close()));
    await renewals;
  }

  if (!options.lazy) enabled.forEach(open);
  return {
    tried,
    close,
    [Symbol.asyncDispose]: close,
    list: () => listed,
    status: () => slots.map((slot) => slot.status),
    async settled(signal) {
      if (enabled.length === 0) return;
      settlesAt ??= Date.now() + SETTLING_MS;
      const refreshed = enabled.map(async (slot) => (await open(slot)).freshen());
      await unlessAborted(Promise.all([atMost(settlesAt - Date.now(), tried()), ...refreshed]), signal);
    },
    async resolve(name, signal) {
      for (const slot of enabled) {
        const server = slot.spellings.find((spelling) => name.startsWith(`mcp.${spelling}.`));
        if (server) return (await open(slot)).resolve(name.slice(`mcp.${server}.`.length), signal);
      }
      throw unknownServer(name.split(".")[1] ?? "");
    },
    logIn: async (server, prompt) => (await import("./oauth/login.ts")).logIn(loginTarget(server), prompt),
    logOut: async (server) => (await import("./oauth/logout.ts")).logOut(loginTarget(server)),
  };
}
