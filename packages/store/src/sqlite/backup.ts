import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { backup, DatabaseSync } from "node:sqlite";
import { messageOf, ToolError } from "@spangate/core";
import { isPostgresUrl } from "../open-database.ts";
import type { Store } from "../store.ts";

/**
 * Writes a consistent copy of a SQLite store while others go on writing to it. The file appears whole or not at all,
 * and never replaces one. When attached, it is Spangate's own state that is copied.
 */
export async function backupStore(store: Store, file: string): Promise<{ path: string; bytes: number }> {
  const source = (store.attached && store.location.stateDb) || store.location.db;
  if (isPostgresUrl(source)) throw new ToolError("invalid_input", "This store is in PostgreSQL.", "Use pg_dump.");
  const path = resolve(file);
  const partial = `${path}.${process.pid}.partial`;
  if (existsSync(path))
    throw new ToolError("conflict", `${path} exists already.`, "Choose another name, or remove it first.");
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(partial, "", { mode: 0o600 });
    using database = new DatabaseSync(source, { readOnly: true, timeout: 5000 });
    // In one step, because a write between two steps would start the copy again.
    await backup(database, partial, { rate: 2 ** 31 - 1 });
    renameSync(partial, path);
  } catch (error) {
    if (existsSync(partial)) rmSync(partial);
    throw new ToolError("invalid_input", `Cannot write ${path}: ${messageOf(error)}.`, undefined, { cause: error });
  }
  return { path, bytes: statSync(path).size };
}
