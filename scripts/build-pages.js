import { cpSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * What browsers load, into dist/assets, and the playground's examples.
 * @param {string} root
 * @returns {Promise<import("esbuild").BuildResult>}
 */
export function buildPages(root) {
  cpSync(join(root, "packages/server/examples"), join(root, "dist/examples"), { recursive: true });
  return build({
    absWorkingDir: root,
    entryPoints: ["pages.css", "pages.ts", "icon.svg"].map((file) => `packages/server/browser/${file}`),
    outdir: "dist/assets",
    loader: { ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    logLevel: "warning",
  });
}
