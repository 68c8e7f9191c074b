#!/usr/bin/env node
import { endWithLauncher, isSupported, runOnSupportedNode } from "./node.js";

if (isSupported(process.versions.node)) {
  endWithLauncher();
  (await import("node:module")).enableCompileCache();
  await import(new URL("../dist/cli.js", import.meta.url).href);
} else {
  await runOnSupportedNode(process.argv.slice(1));
}
