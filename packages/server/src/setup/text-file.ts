import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { access, constants, readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf, ToolError } from "@spangate/core";
import { writeFile } from "atomically";

export interface TextFile {
  /** Without its byte-order mark, and empty when there is no file. */
  readonly text: string;
  /** Replaces the file in one step. Its mode, owner, byte-order mark and the links to it stay. */
  save(text: string): Promise<void>;
}

/** A link to a file that is not there yet, as dotfile managers make, must lead to the new file. */
function destination(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return destination(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

export async function openTextFile(path: string): Promise<TextFile> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return Buffer.alloc(0);
    throw new ToolError("invalid_input", `${path} cannot be read: ${messageOf(error)}.`);
  });
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new ToolError(
      "invalid_input",
      `${path} is not UTF-8 text.`,
      "Save it as UTF-8 and run this again. It was not changed.",
    );
  }
  const whole = bytes.toString();
  const mark = whole.startsWith("\ufeff") ? "\ufeff" : "";
  return {
    text: whole.slice(mark.length),
    async save(text) {
      try {
        // A rename would replace even a file that its owner has made read-only.
        if (existsSync(path)) await access(path, constants.W_OK);
        await writeFile(destination(path), mark + text, { timeout: 1000 });
      } catch (error) {
        throw new ToolError(
          "forbidden",
          `${path} cannot be written: ${messageOf(error)}.`,
          "--dry-run prints the entry, to add by other means.",
        );
      }
    },
  };
}
