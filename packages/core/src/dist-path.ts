import { fileURLToPath } from "node:url";

/** A file of the build, such as a worker's bundle, whether this code runs from source or from the build. */
export function distPath(name: string): string {
  const folder = import.meta.url.endsWith(".ts") ? "../../../dist/" : "./";
  return fileURLToPath(new URL(folder + name, import.meta.url));
}
