import { extent } from "d3-array";
import { asText, compact, count, cut, plural } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Bar, Code, type Tone } from "../parts/blocks.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { TimeChart } from "../parts/time-chart.tsx";

export const MOST_ROWS = 500;
const MOST_COLUMNS = 50;
const MOST_CHARTS = 4;
const MOST_BARS = 50;
const MOST_CELL = 500;
const MOST_TEXT = 100_000;

type Row = Record<string, unknown>;

interface Grid {
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

const tones: readonly Tone[] = ["accent", "warn", "good", "violet", "bad", "plain"];

const isRow = (value: unknown): value is Row => typeof value === "object" && value !== null && !Array.isArray(value);
const timeOf = (value: unknown): number =>
  typeof value === "string" && /^\d{4}-\d\d-\d\d(T.+Z)?$/.test(value) ? Date.parse(value) : Number.NaN;

function numericColumns({ columns, rows }: Grid): string[] {
  return columns.filter((name) => {
    const given = rows.map((row) => row[name]).filter((value) => value !== null && value !== undefined);
    return given.length > 0 && given.every((value) => typeof value === "number");
  });
}

/** A chart for each number, when rows are told apart by a time and at most one label. */
function timeCharts(grid: Grid): Html[] {
  const { columns, rows } = grid;
  const numeric = numericColumns(grid);
  const time = columns.find((name) => rows.every((row) => !Number.isNaN(timeOf(row[name]))));
  const [label, ...others] = columns.filter((name) => name !== time && !numeric.includes(name));
  if (time === undefined || others.length > 0) return [];
  const [from = 0, to = 0] = extent(rows, (row) => timeOf(row[time]));
  const groups = [...Map.groupBy(rows, (row) => (label === undefined ? undefined : cut(asText(row[label]), 40)))];
  const repeats = groups.some(([, group]) => new Set(group.map((row) => row[time])).size < group.length);
  if (from === to || repeats || groups.length > tones.length) return [];
  return numeric.slice(0, MOST_CHARTS).map((name) => {
    const series = groups.map(([key, group], index) => ({
      name: key ?? name,
      tone: tones[index] ?? "plain",
      points: group
        .map((row) => ({ at: timeOf(row[time]), value: (row[name] ?? null) as number | null }))
        .sort((a, b) => a.at - b.at),
    }));
    return <TimeChart title={name} note="UTC" series={series} from={from} to={to} format={compact} />;
  });
}

/** Values are shown exactly. A short table's amounts also get bars, each column on its own scale from zero. */
function columnsOf(grid: Grid, withBars: boolean): Column<Row>[] {
  const numeric = numericColumns(grid);
  return grid.columns.map((title) => {
    const text = (row: Row): Html | string => {
      const value = Object.hasOwn(row, title) ? row[title] : "";
      return value === null ? <span class="muted">null</span> : cut(asText(value), MOST_CELL);
    };
    if (!numeric.includes(title)) return { title, look: "wrap", cell: text };
    const amount = (row: Row): number => Number(row[title] ?? 0);
    const [least = 0, most = 0] = extent(grid.rows, amount);
    if (!withBars || least < 0 || most === 0 || /(^|_|row)id$/i.test(title))
      return { title, look: "number", cell: text };
    return {
      title,
      look: "number",
      cell: (row) => (
        <span class="measure">
          {text(row)}
          <Bar share={amount(row) / most} />
        </span>
      ),
    };
  });
}

function Rows({ grid, partial }: { grid: Grid; partial: boolean }): Html {
  const shown = { ...grid, rows: grid.rows.slice(0, MOST_ROWS) };
  const { length } = shown.rows;
  const isCut = partial || grid.rows.length > length;
  const charts = isCut ? [] : timeCharts(shown);
  return (
    <>
      {charts.length > 0 && <div class="columns">{charts}</div>}
      <Table rows={shown.rows} columns={columnsOf(shown, charts.length === 0 && length > 1 && length <= MOST_BARS)} />
      <p class="muted">{isCut ? `Only the first ${count(length)} rows are shown.` : plural(length, "row")}</p>
    </>
  );
}

/** A list of objects, or what `executeSql` returns, is a table. Anything else is text. */
export function Result({ value }: { value: unknown }): Html {
  const statement = isRow(value) && Array.isArray(value.columns) && "row_count_is_partial" in value ? value : undefined;
  const rows = statement ? statement.rows : value;
  if (Array.isArray(rows) && rows.every(isRow)) {
    const columns = statement
      ? (statement.columns as unknown[]).map(String)
      : [...new Set(rows.slice(0, MOST_ROWS).flatMap(Object.keys))];
    if (columns.length > 0 && columns.length <= MOST_COLUMNS)
      return <Rows grid={{ columns, rows }} partial={statement?.row_count_is_partial === true} />;
  }
  return (
    <div class="card flush">
      <Code text={cut(asText(value, 2), MOST_TEXT)} />
    </div>
  );
}
