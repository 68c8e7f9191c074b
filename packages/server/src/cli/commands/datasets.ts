import { createReadStream, createWriteStream } from "node:fs";
import { parse } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, ToolError } from "@spangate/core";
import type { NewExample } from "@spangate/tools";
import { type Command, InvalidArgumentError, Option } from "commander";
import { appFor, wholeNumber } from "../options.ts";

type Format = "csv" | "jsonl";

interface ImportOptions {
  readonly name?: string;
  readonly format?: Format;
  readonly encoding: string;
  readonly input?: string[];
  readonly output?: string[];
  readonly metadata?: string[];
  readonly delimiter?: string;
  readonly headerLine?: number;
}

interface ExportOptions {
  readonly format?: Format;
  readonly versionId?: string;
  readonly split?: string[];
}

const formatOption = (fallback: string): Option =>
  new Option("--format <format>", `default: by the file's extension${fallback}`).choices(["csv", "jsonl"]);

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function delimiter(text: string): string {
  if (text === "tab" || text === "\\t") return "\t";
  if (/^[^"\r\n]$/.test(text)) return text;
  throw new InvalidArgumentError('Give one character, or "tab".');
}

function formatOf(file: string): Format | undefined {
  if (/\.(jsonl|ndjson|json)$/i.test(file)) return "jsonl";
  return /\.(csv|tsv|txt)$/i.test(file) ? "csv" : undefined;
}

export function datasetsCommand(program: Command): void {
  const datasets = program.command("datasets").description("Import and export datasets as CSV or JSON Lines");
  datasets
    .command("import")
    .description("Add a file's examples to a dataset, creating it if need be")
    .argument("<file>", "a file, or - for standard input")
    .option("--name <name>", "the dataset (default: the file's name)")
    .addOption(formatOption(""))
    .option("--input <field>", "a column or key that is input; repeat for more", collect)
    .option("--output <field>", "a column or key that is expected output; repeat for more", collect)
    .option("--metadata <field>", "a column or key that is metadata; repeat for more", collect)
    .option("--delimiter <character>", "between CSV cells (default: found from the header)", delimiter)
    .option("--header-line <line>", "the CSV line that names the columns", wholeNumber())
    .option("--encoding <name>", "e.g. windows-1252 or utf-16le", "utf-8")
    .action(importFile);
  datasets
    .command("export")
    .description("Write a dataset's examples")
    .argument("<dataset>", "its name or id")
    .argument("[file]", "default: standard output")
    .addOption(formatOption(", else jsonl"))
    .option("--version-id <id>", "default: the latest version")
    .option("--split <name>", "only this split; repeat for more", collect)
    .action(exportFile);
}

async function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new ToolError("invalid_input", `Cannot read ${file}: ${messageOf(error)}.`);
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  throw new ToolError(
    "limit",
    `The file is larger than limits.datasetFileBytes (${maxBytes}).`,
    "Split it, and import each part with the same --name.",
  );
}

async function readText(file: string, encoding: string, maxBytes: number): Promise<string> {
  const bytes = await readBytes(file, maxBytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    throw new ToolError(
      "invalid_input",
      `Cannot read ${file} as ${encoding} text: ${messageOf(error)}.`,
      'Save it as "CSV UTF-8", or name its encoding, such as --encoding windows-1252 or --encoding utf-16le.',
    );
  }
}

async function importFile(file: string, options: ImportOptions, command: Command): Promise<void> {
  const format = options.format ?? formatOf(file);
  if (!format) {
    throw new ToolError(
      "invalid_input",
      `The name "${file}" does not say whether it is CSV or JSON Lines.`,
      "Pass --format csv or --format jsonl. Save a workbook as CSV first.",
    );
  }
  if (file === "-" && !options.name) throw new ToolError("invalid_input", "Standard input needs --name.");
  const { readExampleFile } = await (await import("@spangate/tools")).loadExampleFiles();
  await using app = await appFor(command);
  const text = await readText(file, options.encoding, app.limits.datasetFileBytes);
  const { examples, fields } = readExampleFile(text, { ...options, format });
  const name = options.name ?? parse(file).name;
  const { added, skipped } = await app.call<{ added: number; skipped: number }>("createDataset", {
    name,
    examples,
    if_exists: "append",
  });
  console.log(`${name}: ${added} added, ${skipped} skipped as duplicates`);
  for (const [part, names] of Object.entries(fields)) console.log(`  ${part}: ${names.join(", ") || "(none)"}`);
}

async function exportFile(
  dataset: string,
  file: string | undefined,
  options: ExportOptions,
  command: Command,
): Promise<void> {
  const { writeExampleFile } = await (await import("@spangate/tools")).loadExampleFiles();
  await using app = await appFor(command);
  const choice = { dataset_name: dataset, version_id: options.versionId, splits: options.split };
  const { examples } = await app.call<{ examples: NewExample[] }>("getDatasetExamples", choice);
  const lines = writeExampleFile(examples, options.format ?? formatOf(file ?? "") ?? "jsonl");
  const toFile = file !== undefined && file !== "-";
  await pipeline(lines, toFile ? createWriteStream(file) : process.stdout, { end: toFile }).catch((error: unknown) => {
    // A reader such as `head` closes the pipe once it has enough.
    if ((error as NodeJS.ErrnoException).code === "EPIPE") return;
    throw new ToolError("invalid_input", `Cannot write ${file ?? "the output"}: ${messageOf(error)}.`);
  });
  if (toFile) console.log(`${file}: ${examples.length} exported`);
}
