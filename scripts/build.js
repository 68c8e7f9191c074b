// Plain JavaScript, because npm runs this as `prepare` on whatever Node the machine has.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildPages } from "./build-pages.js";
import { buildSandbox } from "./build-sandbox.js";
import { bundledLicences } from "./licences.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const sources = readdirSync(join(root, "packages"))
  .filter((name) => name !== "sandbox")
  .flatMap((name) => {
    const source = join(root, "packages", name, "src");
    return readdirSync(source, { recursive: true, encoding: "utf8" }).map((file) => join(source, file));
  });

/** Each is a process or thread of its own. The sandbox's is built apart, as one file. */
const workers = sources.filter((file) => file.endsWith(".worker.ts"));

/** Each runs in the sandbox as any agent's program does, so it ships as source. */
const programs = sources.filter((file) => file.endsWith(".program.ts"));

/** @satisfies {import("esbuild").BuildOptions} */
const forNode = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node24",
  metafile: true,
  logLevel: "warning",
  // The root's dependencies hold native code or data files, so npm installs them. All else is bundled.
  external: Object.keys(manifest.dependencies),
  // Its default entry is a UMD file whose `require` calls a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
};

rmSync(join(root, "dist"), { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...forNode,
    splitting: true,
    entryPoints: [
      { in: "packages/server/src/cli/main.ts", out: "cli" },
      ...workers.map((file) => ({ in: file, out: basename(file, ".ts") })),
    ],
  }),
  buildSandbox(root, forNode),
  buildPages(root),
]);
writeFileSync(join(root, "dist/THIRD_PARTY_LICENSES.txt"), bundledLicences(root, builds.flat()));
for (const file of programs) copyFileSync(file, join(root, "dist", basename(file)));
