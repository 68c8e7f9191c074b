import { type ChildProcessWithoutNullStreams, spawn as spawnPlain } from "node:child_process";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import spawn from "cross-spawn";
import type { StdioConfig } from "../config.ts";
import { atMost } from "../waiting.ts";

export interface Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves once the process and all that it started are gone. */
  stop(): Promise<void>;
}

const GRACE_MS = 500;

/** Its input is a pipe from Spangate, which the kernel closes however Spangate dies. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1"; sleep 1; kill -s KILL -- "-$1"';

/** Starts a server as a process group, since `npx`, `uvx` and shells leave the real server to a grandchild. */
export function startChild({ command, args, env, cwd }: StdioConfig): Child {
  const grouped = process.platform !== "win32";
  const child = spawn(command, args, {
    cwd,
    env: { ...getDefaultEnvironment(), ...env },
    detached: grouped,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  const exited = new Promise((resolve) => child.once("exit", resolve));
  const watchdog =
    grouped && pid
      ? spawnPlain("/bin/sh", ["-c", WATCHDOG, "spangate-watchdog", String(pid)], {
          stdio: ["pipe", "ignore", "ignore"],
          env: { PATH: process.env.PATH },
          detached: true,
        })
      : undefined;
  // An image with no shell has no watchdog. There the server still sees its input close.
  watchdog?.on("error", () => {});

  function signal(name: NodeJS.Signals): void {
    try {
      if (pid) process.kill(grouped ? -pid : pid, name);
    } catch {
      // Nothing of the group is left.
    }
  }

  return {
    process: child,
    async stop() {
      if (!pid) return;
      child.stdin.end();
      await atMost(GRACE_MS, exited);
      signal("SIGTERM");
      await atMost(GRACE_MS, exited);
      signal("SIGKILL");
      await exited;
      watchdog?.kill("SIGKILL");
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
}
