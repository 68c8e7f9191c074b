import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { distPath } from "@spangate/core";
import type { TestHome } from "./test-app.ts";

/** The arguments that make Node run the built command on this home. */
export function commandLine(home: TestHome, args: readonly string[]): string[] {
  return [distPath("../bin/spangate.js"), ...home.args, ...args];
}

export interface CommandResult {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

export async function runCli(
  home: TestHome,
  args: readonly string[],
  stdin: string | Uint8Array = "",
): Promise<CommandResult> {
  const child = spawn(process.execPath, commandLine(home, args), { env: home.options.env });
  child.stdin.on("error", () => undefined).end(stdin);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

export interface ServerProcess extends AsyncDisposable {
  readonly url: string;
  readonly child: ChildProcess;
  kill(signal: NodeJS.Signals): Promise<void>;
}

/** `spangate serve` as a process of its own, on free ports. */
export async function spawnServer(home: TestHome, args: readonly string[] = []): Promise<ServerProcess> {
  const child = spawn(process.execPath, commandLine(home, ["serve", "--port", "0", "--grpc-port", "0", ...args]), {
    env: home.options.env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const [first] = await Promise.race([once(child.stdout, "data"), exited]);
  const url = /http:\/\/\S+/.exec(String(first))?.[0];
  if (!url) throw new Error(`The server did not start: ${first}`);
  const kill = async (signal: NodeJS.Signals): Promise<void> => {
    child.kill(signal);
    await exited;
  };
  return { url, child, kill, [Symbol.asyncDispose]: () => kill("SIGTERM") };
}
