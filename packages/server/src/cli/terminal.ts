/** Text for a terminal, in which nothing that a stranger wrote can move the cursor or hide other text. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A pipe gets the text exactly. */
export function print(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${stream.isTTY ? printable(text) : text}\n`);
}

/** Wider cells are printed whole, and push the rest of their own row to the right. */
const MOST_PADDING = 60;

export function textTable(columns: readonly string[], rows: readonly (readonly unknown[])[]): string {
  const cellText = (value: unknown): string =>
    printable(
      typeof value === "string" ? value : value === null || value === undefined ? "NULL" : JSON.stringify(value),
    ).replace(/[\n\t]/g, (space) => (space === "\n" ? "\\n" : "\\t"));
  const cells = [columns, ...rows].map((row) => row.map(cellText));
  const widths = columns.map((_, index) =>
    cells.reduce((width, row) => Math.max(width, Math.min(row[index]?.length ?? 0, MOST_PADDING)), 0),
  );
  const numeric = columns.map((_, index) => rows.every((row) => row[index] === null || typeof row[index] === "number"));
  cells.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  return cells
    .map((row) =>
      row
        .map((cell, index) => cell[numeric[index] ? "padStart" : "padEnd"](widths[index] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
