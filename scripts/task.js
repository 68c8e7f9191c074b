// What the npm scripts run: on a supported Node, with the locked dependencies installed and the product built.
import { statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { endWithLauncher, isSupported, runOnSupportedNode, runToEnd } from "../bin/node.js";
import { installDependencies } from "./install.js";

if (!isSupported(process.versions.node)) await runOnSupportedNode(process.argv.slice(1));
endWithLauncher();

const root = fileURLToPath(new URL("..", import.meta.url));
const [task = "", ...args] = process.argv.slice(2);
const turbo = (/** @type {string[]} */ ...tasks) => ["node_modules/turbo/bin/turbo", "run", ...tasks];
const build = turbo("bundle", "--output-logs=errors-only");

/** @type {Record<string, string[][]>} */
const steps = {
  build: [build],
  check: [turbo("lint", "typecheck", "--concurrency=2", "--output-logs=errors-only")],
  test: [turbo("vitest", "--log-prefix=none", "--log-order=stream", "--", ...args)],
  start: [["scripts/build.js"], ["bin/spangate.js", "serve", "--demo", "--tour", ...args]],
  bench: [build, ["benchmarks/src/cli.ts", ...args]],
  soak: [build, ["benchmarks/src/soak/cli.ts", ...args]],
};

process.chdir(root);
const changedAt = (/** @type {string} */ file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) installDependencies(root);
const env = {
  ...process.env,
  PATH: join(root, "node_modules/.bin") + delimiter + process.env.PATH,
  TURBO_TELEMETRY_DISABLED: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
};
for (const step of steps[task] ?? []) {
  const status = await runToEnd(process.execPath, step, env);
  if (status !== 0) process.exit(status);
}
