import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * Builds dist/sandbox, the only folder that a worker may read: the worker, the guest code and isolated-vm's binaries.
 * @param {string} root
 * @param {import("esbuild").BuildOptions} forNode
 * @returns {Promise<import("esbuild").BuildResult[]>}
 */
export async function buildSandbox(root, forNode) {
  const outdir = join(root, forNode.outdir ?? "dist", "sandbox");
  const isolatedVm = join(root, "node_modules/isolated-vm");
  cpSync(join(isolatedVm, "prebuilds"), join(outdir, "prebuilds"), { recursive: true });
  cpSync(join(isolatedVm, "LICENSE"), join(outdir, "prebuilds/LICENSE"));
  // Node looks upwards for this file, and the worker may not.
  writeFileSync(join(outdir, "package.json"), '{ "type": "module" }\n');

  return Promise.all([
    build({
      ...forNode,
      outdir,
      entryNames: "[name]",
      entryPoints: ["worker/sandbox.worker.ts", "worker/watchdog.ts"].map((file) => `packages/sandbox/src/${file}`),
      // A process keeps its source in memory.
      minifyWhitespace: true,
      // isolated-vm finds its binary beside its own file.
      define: { ...forNode.define, __dirname: "import.meta.dirname" },
    }),
    // The checker loads the typescript package, so it stays outside that folder.
    build({ ...forNode, entryPoints: ["packages/sandbox/src/check/type-check.worker.ts"] }),
    // Each is a script whose value is its `install`, and which leaves no name behind.
    build({
      absWorkingDir: root,
      outdir,
      entryNames: "[name]",
      entryPoints: ["sandbox-runtime/src/guest.ts", "sandbox-runtime/src/web/web.ts"],
      bundle: true,
      format: "iife",
      globalName: "entry",
      target: "es2024",
      minifyWhitespace: true,
      minifySyntax: true,
      banner: { js: '(() => { "use strict";' },
      footer: { js: "return entry.install; })()" },
      metafile: true,
      logLevel: "warning",
    }),
  ]);
}
