import type { Trace } from "./trace.ts";

export type Cell = string | number | null;
export type Row = Readonly<Record<string, Cell>>;

/** Decides how closely a cell must match: see `grade`. */
export type ColumnKind = "count" | "text" | "time" | "ms" | "score" | "usd";

/** What the questions are asked about. */
export interface Subject {
  readonly project: string;
  /** The ISO time that parts the two windows of the regression question. */
  readonly splitAt: string;
}

/** Works out one answer from whole traces, each seen once. */
export interface Tally {
  add(trace: Trace): void;
  rows(): Row[];
}

export interface Question<Id extends string = string> {
  readonly id: Id;
  readonly title: string;
  readonly columns: Readonly<Record<string, ColumnKind>>;
  /** Whether the order of the rows is part of the answer. */
  readonly ranked?: boolean;
  wording(subject: Subject): string;
  tally(subject: Subject): Tally;
  /** With Spangate's added columns; the same text on both backends. */
  sql(subject: Subject): string;
  /** With Phoenix's tables and joins, and the `latency_ms` and `percentile` that its SQL tool offers. */
  phoenixSql(subject: Subject, dialect: "sqlite" | "postgres"): string;
}

export const defineQuestion = <const Id extends string>(question: Question<Id>): Question<Id> => question;

export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Phoenix's way from the spans `s` to their project, ending in a WHERE clause. */
export const joinedToProject = ({ project }: Subject): string =>
  `JOIN traces t ON t.id = s.trace_rowid JOIN projects p ON p.id = t.project_rowid WHERE p.name = ${quoted(project)}`;
