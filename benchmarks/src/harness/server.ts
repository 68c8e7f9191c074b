import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const spangateBin = fileURLToPath(new URL("../../../bin/spangate.js", import.meta.url));

/** Runs the built command with `home` as its SPANGATE_HOME, so that the user's own store and config play no part. */
export function spawnSpangate(home: string, args: readonly string[]): ChildProcess & { stdout: NodeJS.ReadableStream } {
  return spawn(process.execPath, [spangateBin, ...args], {
    env: { ...process.env, SPANGATE_HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  });
}

export interface ToolReply {
  readonly text: string;
  readonly isError: boolean;
}

export interface Server extends AsyncDisposable {
  readonly url: string;
  readonly child: ChildProcess;
  /** Connected to `/mcp`. */
  readonly client: Client;
  call(name: string, input: Record<string, unknown>): Promise<ToolReply>;
}

/** Starts `spangate serve` on free loopback ports. `args` are such as `--db`, `--demo` and `--mode`. */
export async function startServer(home: string, args: readonly string[] = []): Promise<Server> {
  const child = spawnSpangate(home, ["serve", "--port", "0", "--grpc-port", "0", ...args]);
  const exited = once(child, "exit");
  const client = new Client({ name: "spangate-benchmarks", version: "1" });
  const stop = async (): Promise<void> => {
    await client.close();
    child.kill();
    await exited;
  };
  try {
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
    const url = /http:\/\/\S+/.exec(String(line))?.[0];
    if (!url) throw new Error("The server did not start. Is the product built (npm run build)?");
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
    return {
      url,
      child,
      client,
      async call(name, input) {
        const { content, isError } = await client.callTool({ name, arguments: input }, undefined, { timeout: 310_000 });
        return {
          text: (content as { text?: string }[]).map(({ text }) => text ?? "").join(""),
          isError: isError === true,
        };
      },
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
