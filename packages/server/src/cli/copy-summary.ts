import type { CopyReport } from "@spangate/traces";

/** The closing report of a copy, a line an item. */
export function copySummary({ kind, label, tables, remarks, unplaced, unread }: CopyReport): string[] {
  const { spans, ...others } = tables;
  const rejected = remarks.filter(({ table, text }) => table === "spans" && text.startsWith("left out"));
  const lines = [
    `Copied the ${kind === "phoenix" ? "Phoenix database" : "Spangate store"} ${label}.`,
    `Spans: ${spans?.added} added, ${spans?.repeated} repeated, ${rejected.reduce((sum, { count }) => sum + count, 0)} rejected.`,
  ];
  for (const [table, counts] of Object.entries(others)) {
    const parts = Object.entries(counts).flatMap(([outcome, count]) => (count > 0 ? `${count} ${outcome}` : []));
    if (parts.length > 0) lines.push(`  ${table}: ${parts.join(", ")}`);
  }
  for (const { table, text, count, examples } of remarks)
    lines.push(`Of ${table}, ${count} ${text}${examples.length > 0 ? ` (such as ${examples.join(", ")})` : ""}.`);
  if (unplaced.length > 0) lines.push("Not copied, since the store has no place for them:");
  for (const { name, rows } of unplaced)
    lines.push(`  ${name}: ${rows === null ? "not readable" : `${rows} ${rows === 1 ? "row" : "rows"}`}`);
  if (unread.length > 0) lines.push(`Not read, since they may hold users, keys or secrets: ${unread.join(", ")}.`);
  return lines;
}
