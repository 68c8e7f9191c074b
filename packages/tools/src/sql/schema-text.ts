import { didYouMean, ToolError } from "@spangate/core";
import type { CatalogColumn, CatalogTable, Store } from "@spangate/store";

export const details = ["brief", "detailed", "full"] as const;
type Detail = (typeof details)[number];

interface Request {
  readonly area?: string;
  readonly tables?: readonly string[];
  readonly detail: Detail;
  readonly search?: string;
}

export interface Selection {
  readonly shown: readonly CatalogTable[];
  /** Named but not described, so that the reader knows what else to ask for. */
  readonly listed: readonly CatalogTable[];
  /** The words of the search, in lower case. */
  readonly words: readonly string[];
}

function requireKnown(kind: string, name: string, known: ReadonlySet<string>): string {
  if (known.has(name.toLowerCase())) return name.toLowerCase();
  const hint = `${didYouMean(name, known)}The ${kind}s are ${[...known].join(", ")}.`;
  throw new ToolError("not_found", `There is no ${kind} named ${name}.`, hint);
}

function mentions(table: CatalogTable, words: readonly string[]): boolean {
  const text = [table, ...table.columns].map(({ name, note = "" }) => `${name} ${note}`).join(" ");
  return words.length === 0 || words.some((word) => text.toLowerCase().includes(word));
}

export function selectTables(all: readonly CatalogTable[], { area, tables, detail, search }: Request): Selection {
  const words = search?.toLowerCase().match(/[^\s,]+/g) ?? [];
  const wantedArea = area && requireKnown("area", area, new Set(all.map((table) => table.area)));
  const names = (tables ?? []).map((name) => requireKnown("table", name, new Set(all.map((table) => table.name))));
  const chosen = Boolean(wantedArea) || names.length > 0;
  const isWanted = (table: CatalogTable): boolean =>
    chosen
      ? table.area === wantedArea || names.includes(table.name)
      : detail === "full" || words.length > 0 || table.area === "telemetry";
  const shown = all.filter((table) => isWanted(table) && mentions(table, words));
  const narrowed = (chosen || words.length > 0) && shown.length > 0;
  return { shown, listed: narrowed ? [] : all.filter((table) => !shown.includes(table)), words };
}

function tableText({ name, note, columns }: CatalogTable, { dialect }: Store, detail: Detail): string {
  const spelled: Partial<Record<CatalogColumn["type"], string>> =
    dialect === "postgres" ? { time: "timestamptz", json: "jsonb", blob: "bytea" } : { time: "timestamp" };
  const lines: string[] = [];
  let line = "";
  const available = columns.filter((column) => !column.unavailable);
  for (const column of available) {
    const last = column === available.at(-1);
    const definition = `${column.name} ${spelled[column.type] ?? column.type}${last ? "" : ","}`;
    // Columns without a note share a line, except in full. A note has its column's line to itself.
    if (!column.note && detail !== "full") {
      line += ` ${definition}`;
      continue;
    }
    lines.push(line, ` ${definition}${column.note ? ` -- ${column.note}` : ""}`);
    line = "";
  }
  const missing = columns.filter((column) => column.unavailable).map((column) => column.name);
  return [
    `-- ${note}`,
    `CREATE TABLE ${name} (`,
    ...[...lines, line].filter(Boolean),
    ");",
    ...(missing.length > 0
      ? [`-- Not in this attached database (\`spangate import\` makes a copy that has them): ${missing.join(", ")}`]
      : []),
  ].join("\n");
}

const dialectNames = { sqlite: "SQLite", postgres: "PostgreSQL" };

function header({ dialect, attached, stateBackend }: Store): string {
  return [
    `-- ${dialectNames[dialect]}${attached ? ", an attached Phoenix database" : ""}. executeSql(sql, params) runs one SELECT; parameters are ?.`,
    "-- Times are UTC and compare with ISO 8601 text. Added functions: percentile(x, 0..100), median(x), time_bucket('10 minutes', time).",
    ...(attached
      ? [
          `-- Spangate's own tables, such as program_runs, are in a separate ${dialectNames[stateBackend.dialect]} database and cannot be joined to Phoenix's.`,
        ]
      : []),
  ].join("\n");
}

export function schemaText(store: Store, { shown, listed, words }: Selection, detail: Detail): string {
  const others = [...Map.groupBy(listed, (table) => table.area)].map(
    ([area, tables]) => `--   ${area}: ${tables.map((table) => table.name).join(", ")}`,
  );
  return [
    header(store),
    ...shown.map((table) => tableText(table, store, detail)),
    shown.length === 0 && `-- No table or column matches "${words.join(" ")}".`,
    others.length > 0 &&
      ["-- More tables, by area; see them with describeSqlSchema({area}) or ({tables}):", ...others].join("\n"),
    detail === "brief" &&
      '-- describeSqlSchema({detail: "detailed"}) adds the projects, kinds, annotations and attribute paths stored here.',
  ]
    .filter(Boolean)
    .join("\n\n");
}
