import { ToolError } from "@spangate/core";
import type { QueryResult, SqlParam } from "@spangate/store";
import type { ToolContext } from "../context.ts";

/** Every statement reads a bounded sample, newest first, so the time does not grow with the store. */
const most = { projects: 6, namedProjects: 40, spans: 5000, annotations: 20_000, names: 10, payloads: 40, paths: 30 };
const timeoutMs = 3000;

type Select = <Row>(sql: string, params?: readonly SqlParam[]) => Promise<Row[]>;

interface Project {
  id: number;
  name: string;
  first: string | null;
  last: string | null;
}

/** Spans that look alike, with one of them as an example. */
interface Group {
  span_kind: string;
  model: string | null;
  tool_name: string | null;
  n: number;
  example: number;
}

/** Names come from traces, so each is quoted and cut, and cannot pass for a line of this text. */
const quote = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);

const total = (rows: readonly { n: number }[]): number => rows.reduce((sum, row) => sum + row.n, 0);

function commonest<Row extends { n: number }>(
  rows: readonly Row[],
  key: (row: Row) => string | null,
): [string, Row[]][] {
  const groups = [...Map.groupBy(rows, key)].filter((group): group is [string, Row[]] => group[0] !== null);
  return groups.sort((a, b) => total(b[1]) - total(a[1]) || (a[0] < b[0] ? -1 : 1));
}

function firstOf(items: readonly string[], count: number): string {
  return items.slice(0, count).join(", ") + (items.length > count ? ` and ${items.length - count} more` : "");
}

function counts<Row extends { n: number }>(rows: readonly Row[], key: (row: Row) => string | null): string {
  return firstOf(
    commonest(rows, key).map(([name, group]) => `${quote(name)} ${total(group)}`),
    most.names,
  );
}

function listProjects(select: Select): Promise<Project[]> {
  const edge = (order: string): string =>
    `(SELECT start_time FROM traces t WHERE t.project_rowid = p.id ORDER BY start_time ${order} LIMIT 1)`;
  return select(`
    SELECT * FROM (SELECT id, name, ${edge("ASC")} AS "first", ${edge("DESC")} AS "last" FROM projects p) x
    ORDER BY "last" DESC NULLS LAST, name LIMIT ${most.namedProjects + 1}`);
}

function groupSpans(select: Select, project: Project): Promise<Group[]> {
  return select(
    `SELECT span_kind, model, tool_name, count(*) AS n, max(id) AS example FROM (
       SELECT s.id, s.span_kind, s.model, s.tool_name FROM spans s WHERE s.trace_rowid IN (
         SELECT id FROM traces WHERE project_rowid = ? ORDER BY start_time DESC LIMIT ${most.spans})
       ORDER BY s.trace_rowid DESC LIMIT ${most.spans}) x
     GROUP BY 1, 2, 3`,
    [project.id],
  );
}

function projectLines({ name, first, last }: Project, groups: readonly Group[]): string[] {
  if (!first || !last) return [`Project ${quote(name)}: no traces`];
  const range = `Project ${quote(name)}: traces start from ${first.slice(0, 19)}Z to ${last.slice(0, 19)}Z`;
  if (groups.length === 0) return [range];
  const spans = total(groups) < most.spans ? `${total(groups)} spans` : `counts are of ${most.spans} recent spans`;
  const columns = (["span_kind", "model", "tool_name"] as const)
    .map((column) => [column, counts(groups, (group) => group[column])])
    .filter(([, text]) => text)
    .map(([column, text]) => `  ${column}: ${text}`);
  return [`${range}; ${spans}`, ...columns];
}

async function annotationLines(select: Select, table: string): Promise<string[]> {
  const rows = await select<{
    name: string;
    label: string | null;
    n: number;
    low: number | null;
    high: number | null;
  }>(`
    SELECT name, label, count(*) AS n, min(score) AS low, max(score) AS high
    FROM (SELECT name, label, score FROM ${table} ORDER BY id DESC LIMIT ${most.annotations}) x GROUP BY 1, 2`);
  if (rows.length === 0) return [];
  const names = commonest(rows, (row) => row.name);
  const lines = names.slice(0, most.names).map(([name, group]) => {
    const scores = group.flatMap(({ low, high }) => (low === null || high === null ? [] : [low, high]));
    const range = scores.length > 0 && `score ${Math.min(...scores)} to ${Math.max(...scores)}`;
    const labels = counts(group, (row) => row.label);
    return [`  ${quote(name)} ${total(group)}`, range, labels && `label ${labels}`].filter(Boolean).join("; ");
  });
  const rest = names.slice(most.names).map(([name]) => quote(name));
  const sample = total(rows) < most.annotations ? "" : ` (of the latest ${most.annotations})`;
  return [`${table}, by name${sample}:`, ...lines, ...(rest.length > 0 ? [`  ${firstOf(rest, most.names)}`] : [])];
}

/** The dotted paths of a value's leaves. The first item stands for a list. */
function leafPaths(value: unknown, path: readonly string[]): string[] {
  if (typeof value !== "object" || value === null || path.length === 8) return [path.join(".")];
  const entries = Object.entries(Array.isArray(value) ? value.slice(0, 1) : value).slice(0, 100);
  return entries.flatMap(([key, item]) => leafPaths(item, [...path, key]));
}

async function attributeLines(select: Select, groups: readonly Group[], words: readonly string[]): Promise<string[]> {
  const examples = groups.toSorted((a, b) => b.n - a.n).slice(0, most.payloads);
  if (examples.length === 0) return [];
  const spans = await select<{ id: number; attributes: unknown }>(
    `SELECT id, attributes FROM spans WHERE id IN (${examples.map((group) => group.example)})`,
  );
  const found = spans.flatMap(({ id, attributes }) => {
    const n = examples.find((group) => group.example === id)?.n ?? 0;
    return leafPaths(attributes, []).map((path) => ({ path, n }));
  });
  const paths = commonest(found, (row) => row.path)
    .map(([path]) => path)
    .filter((path) => words.length === 0 || words.some((word) => path.toLowerCase().includes(word)));
  if (paths.length === 0) return [];
  return [`Common attribute paths, for attributes ->> 'path': ${firstOf(paths.map(quote), most.paths)}`];
}

/** What the store holds within the caller's scope. It is read as agent SQL, so the guard and the limits apply. */
export async function describeHoldings(
  { store, caller, signal }: ToolContext,
  words: readonly string[],
): Promise<string> {
  let incomplete = false;
  const select: Select = async <Row>(sql: string, params?: readonly SqlParam[]) => {
    try {
      const checked = await store.check({ sql, params, caller });
      const { text } = await store.query(checked, { callerId: caller.id, signal, timeoutMs });
      return (JSON.parse(text) as QueryResult<Row>).rows;
    } catch (error) {
      if (!(error instanceof ToolError && (error.code === "timeout" || error.code === "limit"))) throw error;
      incomplete = true;
      return [];
    }
  };
  const annotationTables = store.tablesFor(caller).filter(({ name }) => /^(span|trace)_annotations$/.test(name));
  const [projects, ...annotations] = await Promise.all([
    listProjects(select),
    ...annotationTables.map(({ name }) => annotationLines(select, name)),
  ]);
  const recent = projects.slice(0, most.projects);
  const groups = await Promise.all(recent.map((project) => groupSpans(select, project)));
  const attributes = await attributeLines(select, groups.flat(), words);
  const others = projects.slice(most.projects, most.namedProjects).map(({ name }) => quote(name));
  const lines = [
    projects.length > 0 || incomplete ? "What this store holds" : "This store holds no projects yet.",
    ...recent.flatMap((project, index) => projectLines(project, groups[index] ?? [])),
    others.length > 0 && `Other projects: ${others.join(", ")}${projects.length > most.namedProjects ? ", …" : ""}`,
    ...annotations.flat(),
    ...attributes,
    incomplete && "Parts of this summary passed a limit and are missing; query for them.",
  ];
  return lines.flatMap((line) => (line ? [`-- ${line}`] : [])).join("\n");
}
