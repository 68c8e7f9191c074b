// npm runs this before it packs Spangate or installs it from git, in the second case sometimes with no dependencies.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installDependencies } from "./install.js";

const root = new URL("..", import.meta.url);
if (!existsSync(new URL("node_modules/esbuild", root))) installDependencies(fileURLToPath(root));
await import("./build.js");
