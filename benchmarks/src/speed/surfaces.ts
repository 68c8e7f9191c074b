import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Server, spawnSpangate, startServer } from "../harness/server.ts";

export const surfaceNames = ["MCP", "HTTP", "CLI"] as const;
export type SurfaceName = (typeof surfaceNames)[number];

/** Runs a program and gives its value, which must be short and not a bare string. */
export type Surface = (code: string) => Promise<unknown>;

export interface Product extends AsyncDisposable {
  readonly server: Server;
  readonly via: Readonly<Record<SurfaceName, Surface>>;
  /** Calls one tool with no program round it. */
  call<Value = unknown>(tool: string, input: object): Promise<Value>;
  /** Runs a command on the same store, and gives its output. */
  command(...args: string[]): Promise<string>;
  /** Sends an OTLP protobuf request, and resolves once it is committed. */
  export(request: Uint8Array<ArrayBuffer>): Promise<void>;
}

const TIMEOUT_MS = 300_000;

function valueIn(reply: string): unknown {
  const { ok, value } = JSON.parse(reply);
  if (!ok) throw new Error(reply);
  return value;
}

/** A server on `db`, and the ways to reach it. Deletes need no approval, and slow statements may finish. */
export async function openProduct(home: string, db: string, config: object = {}): Promise<Product> {
  const settings = { policy: { "delete*": "allow" }, limits: { statementTimeoutMs: TIMEOUT_MS }, ...config };
  await writeFile(join(home, "config.json"), JSON.stringify(settings));
  const server = await startServer(home, ["--db", db]);
  const post = (path: string, type: string, body: string | Uint8Array<ArrayBuffer>): Promise<Response> =>
    fetch(new URL(path, server.url), { method: "POST", headers: { "content-type": type }, body });
  const ask = async (path: string, input: object): Promise<unknown> =>
    valueIn(await (await post(path, "application/json", JSON.stringify(input))).text());

  async function command(...args: string[]): Promise<string> {
    const child = spawnSpangate(home, [...args, "--db", db]);
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
    if (status !== 0) throw new Error(`spangate ${args[0]} ended with status ${status}. ${output}`);
    return output;
  }

  return {
    server,
    command,
    via: {
      async MCP(code) {
        const reply = await server.call("run_program", { code, timeout_ms: TIMEOUT_MS });
        if (reply.isError) throw new Error(reply.text);
        return JSON.parse(reply.text);
      },
      HTTP: (code) => ask("/api/run", { code, timeout_ms: TIMEOUT_MS }),
      CLI: async (code) => valueIn(await command("run", "--json", "--timeout-ms", String(TIMEOUT_MS), "-e", code)),
    },
    call: async <Value>(tool: string, input: object) => (await ask(`/api/tools/${tool}`, input)) as Value,
    async export(request) {
      const response = await post("/v1/traces", "application/x-protobuf", request);
      const body = await response.text();
      // A reply with a body is a partial success.
      if (!response.ok || body !== "") throw new Error(`The export got status ${response.status}. ${body}`);
    },
    [Symbol.asyncDispose]: async () => server[Symbol.asyncDispose](),
  };
}

export function onEachSurface<Value>(make: (name: SurfaceName) => Value): Record<SurfaceName, Value> {
  return { MCP: make("MCP"), HTTP: make("HTTP"), CLI: make("CLI") };
}
