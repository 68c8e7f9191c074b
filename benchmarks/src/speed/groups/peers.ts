import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Group } from "../bench.ts";
import type { Comparison } from "../findings.ts";
import { installPeers } from "../peers/install.ts";

export const peers: Group = async ({ cache, effort }) => {
  const child = fork(join(import.meta.dirname, "../peers/race-peers.ts"), [await installPeers(cache), String(effort)], {
    execArgv: ["--no-node-snapshot"],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const messages: Comparison[][] = [];
  child.on("message", (message: Comparison[]) => messages.push(message));
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`The process that runs the peers ended with status ${status}.`);
  return { comparisons: messages.flat() };
};
