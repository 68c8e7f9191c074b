import { cpSync } from "node:fs";
import { join } from "node:path";

/**
 * Builds the sandbox's worker and guest code, and copies isolated-vm's binaries beside them.
 * @param {string} root
 * @param {import("esbuild").BuildOptions} _forNode
 * @returns {Promise<import("esbuild").BuildResult[]>}
 */
export async function buildSandbox(root, _forNode) {
  cpSync(join(root, "node_modules/isolated-vm/prebuilds"), join(root, "dist/prebuilds"), { recursive: true });
  return [];
}
