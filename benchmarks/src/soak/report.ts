export interface Row {
  readonly backend: string;
  readonly phase: string;
  readonly name: string;
  readonly figure: string;
  /** Undefined for a figure that promises nothing. */
  readonly holds?: boolean;
}

export interface Report {
  figure(name: string, figure: string): void;
  promise(name: string, holds: boolean, figure: string): void;
}

export const count = (value: number): string => Math.round(value).toLocaleString("en-US");

const verdictOf = ({ holds }: Row): string => (holds === undefined ? "" : holds ? "holds" : "BROKEN");

/** Adds to `rows`, and tells each one on standard error as it comes. */
export function createReport(rows: Row[], backend: string, phase: string): Report {
  function add(name: string, figure: string, holds?: boolean): void {
    const row = { backend, phase, name, figure, holds };
    rows.push(row);
    console.error(`${verdictOf(row).padEnd(6)} ${backend} ${phase}: ${name}: ${figure}`);
  }
  return { figure: add, promise: (name, holds, figure) => add(name, figure, holds) };
}

/** Markdown, with a column for each backend. */
export function toTable(rows: readonly Row[]): string {
  const backends = [...new Set(rows.map(({ backend }) => backend))];
  const cell = (row: Row | undefined): string =>
    `${row?.holds === false ? "**BROKEN** " : ""}${row?.figure.replaceAll(/\s+/g, " ").replaceAll("|", "\\|") ?? ""}`;
  const lines = [...Map.groupBy(rows, ({ phase }) => phase)].flatMap(([phase, ofPhase]) =>
    Array.from(
      Map.groupBy(ofPhase, ({ name }) => name),
      ([name, same]) => [phase, name, ...backends.map((backend) => cell(same.find((row) => row.backend === backend)))],
    ),
  );
  const head = ["Phase", "Promise or figure", ...backends];
  return [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
