import { exec } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

export const peerVersions = {
  "@pydantic/monty": "0.0.18",
  "@utcp/code-mode": "1.2.12",
  "@utcp/direct-call": "1.0.12",
  "@utcp/sdk": "1.1.2",
  "isolated-vm": "6.2.0",
};

/** Installs the peers in the cache, with no install scripts, and gives the path of a module that exports them. */
export async function installPeers(cache: string): Promise<string> {
  const folder = join(cache, `peers-${Object.values(peerVersions).join("-")}`);
  const entry = join(folder, "peers.mjs");
  if (existsSync(entry)) return entry;
  console.error(`Installing the peers in ${folder}`);
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, dependencies: peerVersions }));
  await promisify(exec)("npm install --ignore-scripts --no-audit --no-fund --prefix .", { cwd: folder });
  const packages = ["@pydantic/monty", "@utcp/code-mode", "@utcp/direct-call"];
  await writeFile(entry, packages.map((name) => `export * from "${name}";\n`).join(""));
  return entry;
}
