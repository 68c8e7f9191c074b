import { build } from "esbuild";

/**
 * What browsers load, into dist/assets.
 * @param {string} root
 * @returns {Promise<import("esbuild").BuildResult>}
 */
export function buildPages(root) {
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
