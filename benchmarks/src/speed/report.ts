import { type Comparison, type Detail, type Findings, figureOf, verdictOf } from "./findings.ts";

const rounded = (figure: number): string => figure.toLocaleString("en", { maximumSignificantDigits: 3 });

function phrase({ measure, unit }: Comparison, figure: number): string {
  const words = {
    gain: unit === "ms" ? "times as fast" : "times fewer",
    share: { ms: "times as long", MB: "of it", tokens: "times as many", "spans/s": "of the rate" }[unit],
    excess: `${unit} more`,
  };
  return `${rounded(figure)} ${words[measure]}`;
}

function targetOf(comparison: Comparison): string {
  const { atLeast, atMost } = comparison;
  if (atLeast !== undefined) return `at least ${rounded(atLeast)}`;
  return atMost === undefined ? "none" : `at most ${rounded(atMost)}`;
}

const tableRow = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;

const tableHead = (header: readonly string[]): string => `${tableRow(header)}\n|${"---|".repeat(header.length)}`;

export const comparisonsHead = tableHead(["Work", "Spangate", "Beside", "", "Result", "Target", ""]);

export function comparisonRow(comparison: Comparison): string {
  const { work, ours, beside, theirs, unit } = comparison;
  return tableRow([
    work,
    `${rounded(ours)} ${unit}`,
    beside,
    `${rounded(theirs)} ${unit}`,
    phrase(comparison, figureOf(comparison)),
    targetOf(comparison),
    verdictOf(comparison) ?? "",
  ]);
}

function detailText({ title, header, rows }: Detail): string {
  const lines = rows.map((row) => tableRow(row.map((cell) => (typeof cell === "number" ? rounded(cell) : cell))));
  return [`### ${title}`, "", tableHead(header), ...lines].join("\n");
}

/** What follows the table of targets. */
export function closingText({ comparisons = [], details = [], notes = [] }: Findings): string {
  const verdicts = comparisons.map(verdictOf).filter((verdict) => verdict !== undefined);
  const met = verdicts.filter((verdict) => verdict === "met").length;
  const tally = `${met} of ${verdicts.length} targets met.`;
  return [[tally, ...notes].map((note) => `- ${note}`).join("\n"), ...details.map(detailText)].join("\n\n");
}
