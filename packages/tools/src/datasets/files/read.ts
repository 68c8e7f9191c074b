import { isObject, messageOf, parseExactly, ToolError } from "@spangate/core";
import { z } from "zod";
import { unguardCell } from "../../records/spreadsheet.ts";
import { type NewExample, newExample } from "../example.ts";
import { jsonObject } from "../json-object.ts";
import { type CsvOptions, readCsvTable } from "./csv-table.ts";
import { checkChoice, type FieldChoice, PARTS, type Part, type Route, routeField } from "./fields.ts";
import { type FileFormat, JSON_COLUMN } from "./write.ts";

export interface ReadOptions extends CsvOptions, FieldChoice {
  readonly format: FileFormat;
}

export interface ExampleFile {
  readonly examples: NewExample[];
  /** The file's fields, by the part of an example that each went to. */
  readonly fields: Record<Part, string[]>;
}

interface FileRecord {
  /** Such as `Line 3`. */
  readonly place: string;
  readonly values: readonly (readonly [name: string, value: unknown])[];
}

/** Reads every example of a CSV or JSON Lines file, or throws at the first fault and names its line. */
export function readExampleFile(text: string, options: ReadOptions): ExampleFile {
  if (text.includes("\0")) {
    throw new ToolError("invalid_input", "The file holds NUL bytes.", "If it is UTF-16, pass --encoding utf-16le.");
  }
  const records = options.format === "csv" ? csvRecords(text, options) : jsonRecords(text);
  if (records.length === 0) throw new ToolError("invalid_input", "The file has no examples.");
  checkChoice(options, [...new Set(records.flatMap(({ values }) => values.map(([name]) => name)))]);

  const routed = { input: new Set<string>(), output: new Set<string>(), metadata: new Set<string>() };
  const examples = records.map(({ place, values }) => {
    const complete = values.some(([name, value]) => /^input\./i.test(name) || (name === "input" && isObject(value)));
    const routes = values.map(([name, value]) => {
      const route = routeField(name, options, complete);
      if (route.part !== "splits") routed[route.part].add(name);
      return { ...route, value };
    });
    return toExample(place, routes);
  });
  if (routed.input.size === 0) {
    throw new ToolError("invalid_input", "No field of the file is an input.", "Name one with --input.");
  }
  return { examples, fields: { input: [...routed.input], output: [...routed.output], metadata: [...routed.metadata] } };
}

function toExample(place: string, routes: readonly (Route & { value: unknown })[]): NewExample {
  const parts = PARTS.map((part) => {
    const entries = routes
      .filter((route) => route.part === part && !(route.whole && route.value === null))
      .flatMap(({ key, whole, value }) => (whole && isObject(value) ? Object.entries(value) : [[key, value] as const]));
    const object = Object.fromEntries(entries);
    if (Object.keys(object).length < entries.length) {
      throw new ToolError(
        "invalid_input",
        `${place} gives one key of ${part} two values.`,
        "Rename one of the fields.",
      );
    }
    return [part, object];
  });
  const splits = routes.find((route) => route.part === "splits")?.value || undefined;
  const parsed = newExample.safeParse({
    ...Object.fromEntries(parts),
    splits: typeof splits === "string" ? splits.split(",").map((name) => name.trim()) : splits,
  });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}.`);
  throw new ToolError("invalid_input", `${place}: ${problems.join(" ")}`);
}

function csvRecords(text: string, options: CsvOptions): FileRecord[] {
  const { columns, rows } = readCsvTable(text, options);
  const headers = columns.map(unguardCell);
  return rows.map(({ line, cells }) => ({
    place: `Line ${line}`,
    values: headers.flatMap((header, index) => {
      const cell = unguardCell(cells[index] ?? "");
      if (header.endsWith(JSON_COLUMN)) {
        if (cell.trim() === "") return [];
        return [[header.slice(0, -JSON_COLUMN.length), parseJson(cell, `Line ${line}, column ${header}`)] as const];
      }
      const whole = PARTS.some((part) => part === header.toLowerCase());
      return [[header, whole ? (cell === "" ? null : (jsonObject(cell) ?? cell)) : cell] as const];
    }),
  }));
}

function jsonRecords(text: string): FileRecord[] {
  const items = text.trimStart().startsWith("[")
    ? (parseJson(text, "The file") as unknown[]).map((value, index) => ({ place: `Item ${index + 1}`, value }))
    : text.split(/\r\n?|\n/).flatMap((line, index) => {
        const place = `Line ${index + 1}`;
        return line.trim() === "" ? [] : [{ place, value: parseJson(line.trim(), place) }];
      });
  return items.map(({ place, value }) => {
    if (isObject(value)) return { place, values: Object.entries(value) };
    throw new ToolError("invalid_input", `${place} is not an object.`, 'Write {"input": {…}, "output": {…}}.');
  });
}

function parseJson(text: string, place: string): unknown {
  try {
    return parseExactly(text);
  } catch (error) {
    throw new ToolError("invalid_input", `${place} is not valid JSON: ${messageOf(error)}.`);
  }
}
