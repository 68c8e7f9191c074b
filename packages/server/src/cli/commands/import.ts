import { localCaller, ToolError } from "@spangate/core";
import type { ImportCounts, ImportMessage } from "@spangate/traces";
import { type Command, InvalidArgumentError } from "commander";
import { copySummary } from "../copy-summary.ts";
import { appFor } from "../options.ts";
import { progressBar } from "../progress-bar.ts";

const help = `
Formats are told by content, and may be compressed with gzip or zstd: OTLP (JSON, JSON Lines, protobuf, Tempo),
Jaeger, Phoenix's exports (REST, JSON Lines, Parquet), the SDKs' span dumps and console output, and TRAIL.
A span that is already stored is left as it is. Exits with 1 if a file could not be read whole.

A Phoenix database or another Spangate store, as a SQLite file or a postgres:// URL, is copied with its prompts,
datasets and experiments. It is only read, and may be in use. Importing it again adds what is new.

Examples:
  spangate import ~/.phoenix/phoenix.db
  spangate import ~/.spangate/spangate.db --db postgres://spangate@db.example.com/observability
  spangate import traces.jsonl.gz
  spangate import --project trail-gaia traces/ labels/
  python agent.py | spangate import --project agent -`;

/** A file that is broken throughout would otherwise fill the screen. */
const mostMessages = 100;

export function importCommand(program: Command): void {
  program
    .command("import")
    .description("read trace files, a Phoenix database or another store into the store")
    .argument("<path...>", "files, folders, postgres:// URLs, or - for stdin")
    .option(
      "--project <name>",
      "put the traces in this project (default: the one that their resource names)",
      projectName,
    )
    .addHelpText("after", help)
    .action(async (paths: string[], { project }: { project?: string }, command: Command) => {
      // With memory to spare, V8 lets the garbage of an import grow to hundreds of megabytes before it collects any.
      (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30 --semi-space-growth-factor=1");
      const { databases, files } = await sortPaths(paths, project);
      if (databases.length > 0) await copyDatabases(databases, command);
      if (files.length === 0) return;
      const counts = await importFiles(files, project, command);
      console.log(summary(counts));
      const keptNone = counts.added + counts.repeated === 0 && counts.rejected.length > 0;
      if (counts.problems > 0 || keptNone) process.exitCode = 1;
    });
}

function projectName(name: string): string {
  if (name.trim() === "") throw new InvalidArgumentError("Give a name, or leave the option out.");
  return name;
}

async function sortPaths(
  paths: string[],
  project: string | undefined,
): Promise<Record<"databases" | "files", string[]>> {
  const { isDatabase } = await import("@spangate/traces");
  const sorted = { databases: [] as string[], files: [] as string[] };
  for (const path of paths) {
    const database = await isDatabase(path);
    // The URL is left out of the message, since it may hold a password.
    if (!database && /^[\w+]{2,}:\/\//.test(path))
      throw new ToolError(
        "invalid_input",
        "Only a postgres:// URL can be imported.",
        "Give anything else as a file's path.",
      );
    sorted[database ? "databases" : "files"].push(path);
  }
  if (project !== undefined && sorted.databases.length > 0)
    throw new ToolError(
      "invalid_input",
      "--project is for trace files: a database keeps its projects.",
      "Leave it out.",
    );
  return sorted;
}

async function copyDatabases(sources: string[], command: Command): Promise<void> {
  const { copyDatabase } = await import("@spangate/traces");
  await using app = await appFor(command);
  const { store, config, limits, log } = app;
  using bar = progressBar(process.stderr, Number.NaN);
  for (const source of sources) {
    const report = await copyDatabase(source, {
      store,
      prices: config.prices,
      limits,
      log,
      onProgress: (table, { added, repeated }) => bar.say(`${table}: ${added + repeated} rows`),
    });
    bar.clear();
    console.log(copySummary(report).map(printable).join("\n"));
    if (report.remarks.some(({ problem }) => problem)) process.exitCode = 1;
  }
}

async function importFiles(paths: string[], project: string | undefined, command: Command): Promise<ImportCounts> {
  const { importTraces, listSources } = await import("@spangate/traces");
  const sources = await listSources(paths, () => process.stdin);
  await using app = await appFor(command);
  const { store, writer, limits } = app;
  store.writable();
  using bar = progressBar(
    process.stderr,
    sources.reduce((sum, { file }) => sum + (file?.bytes ?? Number.NaN), 0),
  );
  const told = { problem: 0, note: 0 };
  const onMessage = ({ level, where, text }: ImportMessage): void => {
    bar.clear();
    told[level]++;
    if (told[level] <= mostMessages)
      console.error(printable(`${level === "note" ? "note" : "spangate"}: ${where}: ${text}`));
    else if (told[level] === mostMessages + 1) console.error(`Further ${level}s are not shown.`);
  };
  return await importTraces(sources, {
    store,
    writer,
    limits,
    project,
    caller: localCaller,
    onMessage,
    onProgress: bar.show,
  });
}

function summary({ added, repeated, rejected, annotations, problems }: ImportCounts): string {
  const total = rejected.reduce((sum, { count }) => sum + count, 0);
  return [
    `Spans: ${added} added, ${repeated} repeated, ${total} rejected.`,
    ...rejected.map(({ count, reason, firstAt }) => printable(`  ${count} rejected: ${reason} (first in ${firstAt})`)),
    ...(annotations > 0 ? [`Annotations: ${annotations}.`] : []),
    ...(problems > 0 ? [`Not everything could be read: ${problems} ${problems === 1 ? "problem" : "problems"}.`] : []),
  ].join("\n");
}

/** Messages quote files and their names, which must not drive the terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
