import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderStdioTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OlderHttpTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { commandLine } from "./processes.ts";
import type { TestHome, Untyped } from "./test-app.ts";

/** The SDK's 1.x client, and its 2.x client on each protocol generation. */
export const clientKinds = ["1.x", "2.x initialize", "2.x 2026-07-28"] as const;
export type ClientKind = (typeof clientKinds)[number];

export interface ClientOptions {
  readonly headers?: Record<string, string>;
  /** Answers elicitation as a person would. Without it the client does not declare the capability. */
  readonly person?: (message: string) => Untyped;
  /** More arguments for `spangate stdio`. */
  readonly args?: readonly string[];
}

interface CallOptions {
  readonly signal?: AbortSignal;
  readonly onprogress?: () => void;
}

export interface TestClient extends AsyncDisposable {
  listTools(): Promise<Untyped[]>;
  /** The result, with its text blocks joined as `text`. */
  call(name: string, input: Record<string, unknown>, options?: CallOptions): Promise<Untyped>;
}

/** Connects over HTTP to a server's URL, or starts `spangate stdio` on a home. */
export async function connectClient(
  kind: ClientKind,
  to: string | TestHome,
  { headers, person, args = [] }: ClientOptions = {},
): Promise<TestClient> {
  const info = { name: "test", version: "1" };
  const capabilities = person ? { elicitation: {} } : {};
  const answer = async ({ params }: Untyped): Promise<Untyped> => person?.(params.message);
  const [Http, Stdio] =
    kind === "1.x" ? [OlderHttpTransport, OlderStdioTransport] : [StreamableHTTPClientTransport, StdioClientTransport];
  const transport =
    typeof to === "string"
      ? new Http(new URL("/mcp", to), { requestInit: { headers } })
      : new Stdio({
          command: process.execPath,
          args: commandLine(to, ["stdio", ...args]),
          env: { SPANGATE_HOME: to.folder },
        });

  const mode = kind === "2.x initialize" ? "legacy" : { pin: "2026-07-28" };
  const client: Untyped =
    kind === "1.x"
      ? new OlderClient(info, { capabilities })
      : new Client(info, { capabilities, versionNegotiation: { mode } });
  if (person) client.setRequestHandler(kind === "1.x" ? ElicitRequestSchema : "elicitation/create", answer);
  await client.connect(transport);
  return {
    listTools: async () => (await client.listTools()).tools,
    async call(name, input, options) {
      const result = await client.callTool(
        { name, arguments: input },
        ...(kind === "1.x" ? [undefined, options] : [options]),
      );
      return { ...result, text: result.content.map((block: Untyped) => block.text ?? "").join("") };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
