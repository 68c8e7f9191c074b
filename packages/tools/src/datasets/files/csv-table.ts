import { messageOf, ToolError } from "@spangate/core";
import { CsvError, parse } from "csv-parse/sync";

export interface CsvOptions {
  readonly delimiter?: string;
  /** The line that names the columns, from 1. */
  readonly headerLine?: number;
}

export interface CsvRow {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface CsvTable {
  readonly columns: readonly string[];
  readonly rows: readonly CsvRow[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 50;
const MOST_TITLE_ROWS = 5;
const HEADER_HINT = "If the column names are further down, pass --header-line N.";

const filled = ({ cells }: CsvRow): number => cells.filter((cell) => cell.trim() !== "").length;
const refuse = (message: string, hint?: string): ToolError => new ToolError("invalid_input", message, hint);

/** Reads a table as spreadsheets save it: any common delimiter, a title, empty rows and empty columns. */
export function readCsvTable(source: string, options: CsvOptions): CsvTable {
  const [declaration = "", declared] = /^"?sep=(.)"?$/im.exec(source.slice(0, source.search(/[\r\n]/))) ?? [];
  const text = source.slice(declaration.length).replace(/\r\n?/g, "\n");
  const known = options.delimiter ?? declared;
  const delimiter = known ?? findDelimiter(text, options);
  const [header, ...body] = readRows(text, delimiter, options);
  if (!header) throw refuse("The file has no rows.");

  const names = header.cells.map((cell) => cell.trim());
  const width = names.findLastIndex(Boolean) + 1;
  const columns = names.filter(Boolean);
  const repeated = columns.find((name, index) => columns.indexOf(name) < index);
  if (repeated) throw refuse(`Line ${header.line} names two columns "${repeated}".`, `Rename one. ${HEADER_HINT}`);

  // Data frames write their row numbers as a first column with no name.
  const numbered = names[0] === "" && body.every(({ cells }) => /^\d*$/.test(cells[0] ?? ""));
  // Spaces around a value are data, unless the header shows that the writer pads its cells.
  const padded = header.cells.length > 1 && header.cells.slice(1).every((cell) => /^\s/.test(cell));
  const rows = body
    .filter(({ cells }) => width === 1 || names.some((name, index) => name !== (cells[index] ?? "").trim()))
    .map(({ line, cells }) => {
      const stray = cells.findIndex((cell, index) => !names[index] && cell.trim() && !(numbered && index === 0));
      if (stray >= 0) {
        throw refuse(
          `Line ${line} has a value in column ${stray + 1}, which the header on line ${header.line} does not name.`,
          `Name the column, or quote a cell that holds ${JSON.stringify(delimiter)}. ${HEADER_HINT}`,
        );
      }
      if (cells.length < width) {
        throw refuse(
          `Line ${line} has ${cells.length} of the ${width} cells that the header on line ${header.line} names.`,
          "Complete the row, or remove it if it is a note or a total.",
        );
      }
      return { line, cells: cells.filter((_, index) => names[index]).map((cell) => (padded ? cell.trim() : cell)) };
    });
  refuseUnitsAndTotals(rows);
  return { columns, rows };
}

const isNumeric = (cell: string): boolean => /^[-+(]?\p{Sc}?\d[\d\s.,']*[\p{Sc}%)]?$/u.test(cell.trim());

/** A sheet's row of units or of totals would pass for an example, and skew every experiment on the dataset. */
function refuseUnitsAndTotals(rows: readonly CsvRow[]): void {
  const [first, ...below] = rows;
  const last = below.at(-1);
  if (!first || !last || below.length < 2) return;
  const hint = "Remove the row. If it is an example, move it to the middle of the file.";
  const namesUnit = (cell: string, index: number): boolean =>
    !isNumeric(cell) && below.every(({ cells }) => isNumeric(cells[index] ?? ""));
  if (first.cells.includes("") && first.cells.every((cell, index) => cell === "" || namesUnit(cell, index))) {
    throw refuse(`Line ${first.line} looks like a row of units, not an example.`, hint);
  }
  const [label = "", ...figures] = last.cells.filter(Boolean);
  if (/^\s*((grand |sub)?totals?|sum):?\s*$/i.test(label) && last.cells.includes("") && figures.every(isNumeric)) {
    throw refuse(`Line ${last.line} looks like a row of totals, not an example.`, hint);
  }
}

/** The rows that hold anything, from the header on. */
function readRows(text: string, delimiter: string, { headerLine }: CsvOptions, most?: number): CsvRow[] {
  const lines = headerLine ? text.split("\n").slice(headerLine - 1) : undefined;
  let line = headerLine ?? 1;
  const rows = parseRecords(lines?.join("\n") ?? text, delimiter, most).map((cells) => {
    const row = { line, cells };
    line += cells.join("").split("\n").length;
    return row;
  });
  return rows.slice(headerLine ? 0 : titleLength(rows)).filter((row) => filled(row) > 0);
}

function parseRecords(text: string, delimiter: string, most?: number, bareQuotes = false): string[][] {
  const firstLine = /.+/.exec(text)?.[0] ?? "";
  try {
    return parse(text, {
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      relax_quotes: bareQuotes,
      ltrim: delimiter !== "\t" && firstLine.includes(`${delimiter} `),
      to: most,
    });
  } catch (error) {
    // A quote inside a bare cell, as in 5" disk, is text. Relaxing from the start would let an unclosed one join rows.
    if (error instanceof CsvError && error.code === "INVALID_OPENING_QUOTE") {
      return parseRecords(text, delimiter, most, true);
    }
    throw refuse(
      `The file is not valid CSV. ${messageOf(error)}.`,
      'Close each quoted cell, and write a quote inside one as "".',
    );
  }
}

/** A title is a few rows of one cell, set apart by an empty row from a wider table. */
function titleLength(rows: readonly CsvRow[]): number {
  const table = rows.slice(0, SAMPLE_ROWS).findIndex((row) => filled(row) > 1);
  const above = rows.slice(0, Math.max(table, 0)).map(filled);
  return above.at(-1) === 0 && above.filter(Boolean).length <= MOST_TITLE_ROWS ? table : 0;
}

function findDelimiter(text: string, options: CsvOptions): string {
  const readings = DELIMITERS.map((delimiter) => {
    const widths = sample(text, delimiter, options).map(({ cells }) => cells.length);
    return { delimiter, widths, splitsHeader: (widths[0] ?? 0) > 1 };
  });
  const splitting = readings.filter(({ splitsHeader }) => splitsHeader);
  const even = splitting.filter(({ widths }) => widths.every((width) => width === widths[0]));
  const [best, second] = (even.length > 0 ? even : splitting).toSorted(
    (a, b) => (b.widths[0] ?? 0) - (a.widths[0] ?? 0),
  );
  if (best && second && even.length > 1 && best.widths[0] === second.widths[0]) {
    throw refuse(
      `Both ${JSON.stringify(best.delimiter)} and ${JSON.stringify(second.delimiter)} split the rows evenly.`,
      "Say which separates the cells with --delimiter.",
    );
  }
  if (best) return best.delimiter;

  const below = readings.find(({ widths }) => {
    const table = widths.slice(widths.findIndex((width) => width > 1));
    return table.length > 1 && table.every((width) => width === table[0]);
  });
  if (below) {
    throw refuse(
      `The first row has one cell, but ${JSON.stringify(below.delimiter)} splits the rows below it.`,
      "If it is a title, pass --header-line N. If the file has one column, pass a --delimiter that it does not hold.",
    );
  }
  return ",";
}

/** A wrong delimiter can leave a quote open, which only rules that delimiter out. */
function sample(text: string, delimiter: string, options: CsvOptions): CsvRow[] {
  try {
    return readRows(text, delimiter, options, SAMPLE_ROWS);
  } catch {
    return [];
  }
}
