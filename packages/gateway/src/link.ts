import {
  Client,
  ProtocolError,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { type Limits, ToolError } from "@spangate/core";
import type { ServerConfig } from "./config.ts";
import { httpStatusOf } from "./failure.ts";
import type { Credentials } from "./oauth/credentials.ts";
import { storedTokens } from "./oauth/tokens.ts";
import type { Secrets } from "./secrets.ts";
import { shieldToolLists } from "./tools/listing.ts";
import { httpTransport } from "./transports/http.ts";
import type { ReplyCap } from "./transports/reply-cap.ts";
import { ChildTransport } from "./transports/stdio.ts";
import { atMost, unlessAborted } from "./waiting.ts";

/** One connection to a server. It is never reopened. */
export interface Link {
  readonly client: Client;
  /** Resolves with the reason once the connection is gone. */
  readonly ended: Promise<Error>;
  endedBy(): Error | undefined;
  hasSession(): boolean;
  /** Whether the server answers at all, even with an error, in the time that it has to start. */
  responds(): Promise<boolean>;
  use<Result>(request: (client: Client) => Promise<Result>): Promise<Result>;
  /** Closes once the requests in flight have their own outcome. */
  retire(): Promise<void>;
  close(): Promise<void>;
}

export interface LinkOptions {
  readonly name: string;
  /** With its variables filled in. */
  readonly config: ServerConfig;
  readonly limits: Limits;
  readonly credentials: Credentials;
  readonly secrets: Secrets;
  readonly version: string;
  /** Ends the attempt to connect. */
  readonly signal: AbortSignal;
  onToolsChanged(): void;
}

interface Approach {
  readonly sse?: boolean;
  readonly mode: "legacy" | "auto";
}

const approaches: Record<ServerConfig["transport"], readonly Approach[]> = {
  // Some servers exit on a message that precedes `initialize`, so the newer protocol's probe comes second.
  stdio: [{ mode: "legacy" }, { mode: "auto" }],
  http: [{ mode: "auto" }, { mode: "legacy" }, { mode: "legacy", sse: true }],
  sse: [{ mode: "legacy", sse: true }, { mode: "auto" }],
};

const GOODBYE_MS = 500;

function transportFor(options: LinkOptions, { sse = false }: Approach, end: (reason: Error) => void): Transport {
  const { config, limits } = options;
  const cap: ReplyCap = {
    maxBytes: limits.upstreamReplyBytes,
    passed: () =>
      end(
        new ToolError(
          "limit",
          `it sent a reply of more than ${limits.upstreamReplyBytes} bytes (limits.upstreamReplyBytes)`,
          "Ask it for less at a time.",
        ),
      ),
  };
  if (config.transport === "stdio") return new ChildTransport(config, cap, options.secrets, end);
  return httpTransport(config, { sse, cap, tokens: config.oauth && storedTokens({ ...options, config }) });
}

async function connect(options: LinkOptions, approach: Approach): Promise<Link> {
  const ended = Promise.withResolvers<Error>();
  const idle = Promise.withResolvers<void>();
  let endedBy: Error | undefined;
  let closed: Promise<void> | undefined;
  let probing: Promise<boolean> | undefined;
  let inFlight = 0;
  let retired = false;

  const transport = transportFor(options, approach, end);
  shieldToolLists(transport);
  const client = new Client(
    { name: "spangate", version: options.version },
    {
      versionNegotiation: { mode: approach.mode },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: options.onToolsChanged } },
      // The default is the console, which would bypass redaction and corrupt Spangate's own stdio.
      logger: {},
    },
  );
  client.onclose = () => end(new Error("it closed the connection"));
  client.onerror = (error) => {
    // An event stream that reconnects by itself would land in a session that was never initialized.
    if (error instanceof SseError) end(error);
  };

  function end(reason: Error): void {
    if (endedBy) return;
    endedBy = reason;
    ended.resolve(reason);
    closed = transport.close();
  }

  async function probe(): Promise<boolean> {
    const patience = { timeout: options.config.startupTimeoutMs };
    try {
      await (client.getProtocolEra() === "modern" ? client.discover(patience) : client.ping(patience));
      return true;
    } catch (error) {
      return error instanceof ProtocolError;
    } finally {
      probing = undefined;
    }
  }

  async function close(): Promise<void> {
    if (!endedBy && !retired && transport instanceof StreamableHTTPClientTransport) {
      await atMost(GOODBYE_MS, Promise.allSettled([transport.terminateSession()]));
    }
    end(new Error("Spangate closed the connection"));
    await closed;
  }

  try {
    const connected = client.connect(transport, { signal: options.signal, timeout: options.config.startupTimeoutMs });
    await unlessAborted(connected, options.signal);
  } catch (error) {
    const cause =
      error instanceof ProtocolError || httpStatusOf(error) || !(endedBy instanceof ToolError) ? error : endedBy;
    await close();
    throw cause;
  }
  return {
    client,
    close,
    ended: ended.promise,
    endedBy: () => endedBy,
    hasSession: () => approach.sse === true || transport.sessionId !== undefined,
    responds() {
      probing ??= probe();
      return probing;
    },
    async use(request) {
      inFlight++;
      try {
        return await request(client);
      } finally {
        if (--inFlight === 0 && retired) idle.resolve();
      }
    },
    async retire() {
      retired = true;
      if (inFlight > 0) await idle.promise;
      await close();
    },
  };
}

/** Whether the server is there, and only refused this way of speaking to it. */
function refusedApproach(error: unknown): boolean {
  const status = httpStatusOf(error);
  return error instanceof ProtocolError || (status !== undefined && ![401, 403, 429].includes(status));
}

export async function openLink(options: LinkOptions): Promise<Link> {
  let firstRefusal: unknown;
  for (const approach of approaches[options.config.transport]) {
    try {
      return await connect(options, approach);
    } catch (error) {
      if (!refusedApproach(error)) throw error;
      firstRefusal ??= error;
    }
  }
  throw firstRefusal;
}
