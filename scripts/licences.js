import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * The licence of every package that went into a bundle, which must travel with it.
 * @param {string} root
 * @param {import("esbuild").BuildResult[]} builds
 * @returns {string}
 */
export function bundledLicences(root, builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  const folders = new Set(inputs.flatMap((path) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders]
    .sort()
    .map((folder) => {
      const read = (/** @type {string} */ file) => readFileSync(join(root, folder, file), "utf8").trim();
      const { name, version, license } = JSON.parse(read("package.json"));
      const files = readdirSync(join(root, folder)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
      return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
    })
    .join(`\n\n${"-".repeat(80)}\n\n`);
}
