import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, ToolError } from "@spangate/core";

export interface Source {
  /** As the user would write it. */
  readonly name: string;
  /** Absent for a pipe, which can be read only once. */
  readonly file?: { readonly path: string; readonly bytes: number };
  /** Found in a folder, where files that hold no traces are to be expected. */
  readonly inFolder: boolean;
  open(): AsyncIterable<Uint8Array>;
}

/** The files that the paths name, each once: folders to any depth without their hidden entries, and `-` for `stdin`. */
export async function listSources(paths: readonly string[], stdin: () => AsyncIterable<Uint8Array>): Promise<Source[]> {
  const sources: Source[] = [];
  const visited = new Set<string>();
  const visit = async (path: string, inFolder: boolean): Promise<void> => {
    const source = { name: path, inFolder, open: () => createReadStream(path, { highWaterMark: 512 * 1024 }) };
    // In a folder, a broken link is reported when it is read, and the other files are still imported.
    const stats = await stat(path).catch((error: unknown) => (inFolder ? undefined : refuse(path, error)));
    if (!stats?.isFile() && !stats?.isDirectory()) {
      if (!stats || !inFolder) sources.push(source);
      return;
    }
    const real = await realpath(path);
    if (visited.has(real)) return;
    visited.add(real);
    if (stats.isFile()) sources.push({ ...source, file: { path, bytes: stats.size } });
    else {
      const names = await readdir(path).catch((error: unknown) => refuse(path, error));
      for (const name of names.sort()) if (!name.startsWith(".")) await visit(join(path, name), true);
    }
  };
  for (const path of new Set(paths)) {
    if (path === "-") sources.push({ name: "stdin", inFolder: false, open: stdin });
    else await visit(path, false);
  }
  if (sources.length === 0) throw new ToolError("not_found", `There are no files in ${paths.join(", ")}.`);
  return sources;
}

function refuse(path: string, error: unknown): never {
  if ((error as NodeJS.ErrnoException).code === "ENOENT") {
    throw new ToolError("not_found", `${path} does not exist.`, "Give trace files, folders of them, or - for stdin.");
  }
  throw new ToolError("invalid_input", `${path} cannot be read: ${messageOf(error)}.`);
}
