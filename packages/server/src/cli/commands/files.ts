import { createReadStream } from "node:fs";
import { glob, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf, ToolError } from "@spangate/core";
import type { RagFile, RagStore } from "@spangate/tools";
import { type Command, Option } from "commander";
import type { App } from "../../app.ts";
import { appFor } from "../options.ts";
import { print, textTable } from "../terminal.ts";

interface AddOptions {
  readonly store: string;
  readonly format?: string;
  readonly encoding: string;
  readonly replace?: boolean;
}

export function filesCommand(program: Command): void {
  const files = program.command("files").description("Add documents to RAG stores, and list them");
  files
    .command("add")
    .description("Add text, Markdown, HTML and PDF files to a RAG store, and wait until they are read")
    .argument("<path...>", "files, or folders to search for them")
    .requiredOption("--store <name-or-id>", "the RAG store, which is created if none has that name")
    .addOption(
      new Option("--format <format>", "default: by the extension, else text").choices([
        "text",
        "markdown",
        "html",
        "pdf",
      ]),
    )
    .option("--encoding <name>", "e.g. windows-1252 or utf-16le", "utf-8")
    .option("--replace", "once a file is ready, delete the store's other files of that name")
    .action(addFiles);
  files
    .command("list")
    .description("List the files with their status")
    .option("--store <name-or-id>", "only this RAG store's")
    .action(listFiles);
}

async function storeNamed(app: App, wanted: string): Promise<RagStore | undefined> {
  const stores = await app.call<RagStore[]>("listRagStores", {});
  const found = stores.filter(({ store_id, name }) => store_id === wanted || name === wanted);
  if (found.length <= 1) return found[0];
  const ids = found.map(({ store_id }) => store_id).join(", ");
  throw new ToolError("conflict", `${found.length} RAG stores are named ${wanted}.`, `Give --store one of ${ids}.`);
}

const noStore = (wanted: string): ToolError => new ToolError("not_found", `No RAG store has the name or id ${wanted}.`);

function cannotRead(path: string, error: unknown): never {
  throw new ToolError("invalid_input", `Cannot read ${path}: ${messageOf(error)}.`);
}

/** A folder gives the documents below it, but for hidden ones and those of installed packages. */
async function documentsAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch((error) => cannotRead(path, error))).isDirectory()) return [path];
  const { formatOfName } = await import("@spangate/tools");
  const entries = await Array.fromAsync(glob("**/*", { cwd: path, withFileTypes: true, exclude: ["**/node_modules"] }));
  const found = entries.filter((entry) => entry.isFile() && formatOfName(entry.name));
  if (found.length === 0) throw new ToolError("not_found", `${path} holds no text, Markdown, HTML or PDF file.`);
  return found.map((entry) => join(entry.parentPath, entry.name)).sort();
}

async function addFile(app: App, store_id: string, path: string, options: AddOptions): Promise<RagFile> {
  const { findFile, removeFile } = await import("@spangate/tools");
  // One byte past the limit is enough to have the file refused.
  const bytes = await buffer(createReadStream(path, { end: app.limits.fileBytes })).catch((error) =>
    cannotRead(path, error),
  );
  const name = relative(".", path)
    .replaceAll(sep, "/")
    .replace(/^(\.\.\/)+/, "");
  const content = { content: bytes.toString("base64"), encoding: "base64", charset: options.encoding };
  const { file_id, ingest_status } = await app.call<RagFile>("uploadFile", {
    store_id,
    name,
    format: options.format,
    ...content,
  });
  if (ingest_status === "pending" || ingest_status === "processing") await app.jobs.ownFinished();
  const file = await findFile(app.store.state, file_id);
  if (file.ingest_status !== "ready") return file;
  const all = await app.call<RagFile[]>("listFiles", { store_id, name });
  const others = all.filter((other) => other.file_id !== file_id);
  if (options.replace) for (const other of others) await removeFile(app.store, other.file_id);
  else if (others.some((other) => other.ingest_status === "ready")) {
    print(`${name}: the store also keeps an earlier file of this name; --replace deletes it`, process.stderr);
  }
  return file;
}

async function addFiles(paths: string[], options: AddOptions, command: Command): Promise<void> {
  const documents = (await Promise.all(paths.map(documentsAt))).flat();
  await using app = await appFor(command);
  const existing = await storeNamed(app, options.store);
  if (!existing && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(options.store)) throw noStore(options.store);
  const { store_id } = existing ?? (await app.call<RagStore>("createRagStore", { name: options.store }));
  for (const path of documents) {
    const { name, ingest_status, chunk_count, error } = await addFile(app, store_id, path, options);
    if (ingest_status === "failed") {
      print(`${name}: failed. ${error}`, process.stderr);
      process.exitCode = 1;
    } else print(`${name}: ${ingest_status}, ${chunk_count} ${chunk_count === 1 ? "chunk" : "chunks"}`);
  }
  print(`store_id: ${store_id}`);
}

async function listFiles({ store: wanted }: { store?: string }, command: Command): Promise<void> {
  await using app = await appFor(command);
  const store = wanted === undefined ? undefined : await storeNamed(app, wanted);
  if (wanted !== undefined && !store) throw noStore(wanted);
  const files = await app.call<RagFile[]>("listFiles", { store_id: store?.store_id });
  const columns = ["file_id", "name", "ingest_status", "chunk_count", "error"] as const;
  print(
    textTable(
      columns,
      files.map((file) => columns.map((column) => file[column] ?? "")),
    ),
  );
}
