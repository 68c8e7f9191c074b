import type { ResultColumn } from "@spangate/sql";
import { toIsoTime } from "../iso-time.ts";
import { mayHoldLongInteger, parseJson } from "../parse-json.ts";

export interface ResultRequest {
  readonly columns: readonly ResultColumn[];
  readonly notes: readonly string[];
  /** Where the caller asked for the result to be cut. */
  readonly rowLimit: number | undefined;
  readonly maxRows: number;
  readonly maxBytes: number;
}

export class CapPassed extends Error {
  readonly cap: "rows" | "bytes";

  constructor(cap: "rows" | "bytes") {
    super(cap);
    this.cap = cap;
  }
}

/** Builds a result's JSON text row by row, within its caps. Whatever JSON cannot hold becomes text, with a note. */
export class ResultWriter {
  readonly #request: ResultRequest;
  readonly #keys: string[];
  readonly #notes: Set<string>;
  #rows = "";
  #count = 0;
  #partial = false;

  constructor(request: ResultRequest) {
    this.#request = request;
    this.#keys = request.columns.map(({ name }, index) => `${index > 0 ? "," : ""}${JSON.stringify(name)}:`);
    this.#notes = new Set(request.notes);
  }

  /** Returns false once the caller has all the rows that it asked for. */
  add<Cell>(cells: readonly (Cell | null)[], encode: (cell: Cell, column: number) => string): boolean {
    const { rowLimit, maxRows, maxBytes } = this.#request;
    if (this.#count === rowLimit) {
      this.#partial = true;
      return false;
    }
    if (this.#count === maxRows) throw new CapPassed("rows");
    let row = this.#count++ > 0 ? ",{" : "{";
    for (let column = 0; column < this.#keys.length; column++) {
      const cell = cells[column] ?? null;
      row += this.#keys[column] + (cell === null ? "null" : encode(cell, column));
      if (this.#rows.length + row.length > maxBytes) throw new CapPassed("bytes");
    }
    this.#rows += `${row}}`;
    return true;
  }

  finish(): string {
    const columns = JSON.stringify(this.#request.columns.map(({ name }) => name));
    const text = `{"columns":${columns},"rows":[${this.#rows}],"row_count":${this.#count},"row_count_is_partial":${this.#partial},"notes":${JSON.stringify([...this.#notes])}}`;
    if (Buffer.byteLength(text) > this.#request.maxBytes) throw new CapPassed("bytes");
    return text;
  }

  /** An integer, or a number in decimal digits. */
  exact(digits: bigint | string, column: number): string {
    const value = Number(digits);
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
    return /\d/.test(`${digits}`) ? this.#asText(`${digits}`, column, "integers past 2^53") : this.float(value, column);
  }

  float(value: number, column: number): string {
    return Number.isFinite(value) ? String(value) : this.#asText(String(value), column, "Infinity and NaN");
  }

  bytes(hex: string, column: number): string {
    return this.#asText(hex, column, "bytes (in hex)");
  }

  time(text: string): string {
    const iso = toIsoTime(text);
    return iso ? `"${iso}"` : JSON.stringify(text);
  }

  /** Text that is known to be valid JSON. */
  json(text: string, column: number): string {
    if (!mayHoldLongInteger(text)) return text;
    return JSON.stringify(parseJson(text, () => this.#note(column, "integers past 2^53")));
  }

  #asText(text: string, column: number, kind: string): string {
    this.#note(column, kind);
    return JSON.stringify(text);
  }

  #note(column: number, kind: string): void {
    this.#notes.add(`In the column ${this.#request.columns[column]?.name}, ${kind} are given as text.`);
  }
}
