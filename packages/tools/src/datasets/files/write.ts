import { stringify } from "csv-stringify/sync";
import { guardCell } from "../../records/spreadsheet.ts";
import type { NewExample } from "../example.ts";
import { PARTS, type Part } from "./fields.ts";

export type FileFormat = "csv" | "jsonl";

/** Ends the name of a column whose cells are JSON, which keeps 5 apart from "5" and an empty cell from "". */
export const JSON_COLUMN = ":json";

/** Examples with keys of their own would make a table of mostly empty cells. */
const MOST_COLUMNS_A_PART = 100;

interface Column {
  readonly name: string;
  cell(example: NewExample): string;
}

/** The file's text, a line at a time. Importing it gives the same examples. */
export function* writeExampleFile(examples: readonly NewExample[], format: FileFormat): Generator<string> {
  if (format === "jsonl") {
    for (const { input, output, metadata, splits } of examples) {
      yield `${JSON.stringify({ input, output, metadata, splits })}\n`;
    }
    return;
  }
  const columns = PARTS.flatMap((part) => columnsOf(part, examples));
  if (examples.some((example) => example.splits)) columns.push(jsonColumn("splits", (example) => example.splits));
  // Quotes keep a cell whole in a spreadsheet that splits on semicolons, where its tail could start a formula.
  const row = (cells: string[]): string =>
    stringify([cells.map(guardCell)], { quoted: true, record_delimiter: "windows" });
  // Without the byte order mark, Excel reads UTF-8 in the local code page.
  yield `\uFEFF${row(columns.map((column) => column.name))}`;
  for (const example of examples) yield row(columns.map((column) => column.cell(example)));
}

function columnsOf(part: Part, examples: readonly NewExample[]): Column[] {
  const keys = [...new Set(examples.flatMap((example) => Object.keys(example[part] ?? {})))];
  const fitsHeader = (key: string): boolean => key !== "" && key === key.trim() && !key.includes("\r");
  const hasEmptyInput = part === "input" && (keys.length === 0 || examples.some(({ input }) => isBlank(input)));
  if (hasEmptyInput || keys.length > MOST_COLUMNS_A_PART || !keys.every(fitsHeader)) {
    return [jsonColumn(part, (example) => example[part])];
  }
  return keys.map((key) => {
    const name = `${part}.${key}`;
    const read = ({ [part]: values = {} }: NewExample): unknown =>
      Object.hasOwn(values, key) ? values[key] : undefined;
    const plain = !key.endsWith(JSON_COLUMN) && examples.every((example) => survivesAsText(read(example)));
    return plain ? { name, cell: (example) => String(read(example)) } : jsonColumn(name, read);
  });
}

/** Reading a CSV skips a row of empty cells. */
const isBlank = (object: object): boolean =>
  Object.values(object).every((value) => typeof value === "string" && value.trim() === "");

/** Reading a CSV unifies line ends. */
const survivesAsText = (value: unknown): boolean => typeof value === "string" && !value.includes("\r");

function jsonColumn(name: string, read: (example: NewExample) => unknown): Column {
  return { name: name + JSON_COLUMN, cell: (example) => JSON.stringify(read(example)) ?? "" };
}
