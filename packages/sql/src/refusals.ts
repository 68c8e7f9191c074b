import { ToolError } from "@spangate/core";

export function refuse(message: string, hint?: string): never {
  throw new ToolError("invalid_input", message, hint);
}

/** An agent's text, cut to a length that suits a message. */
export const excerpt = (text: string): string => (text.length > 80 ? `${text.slice(0, 80)}…` : text);

export function refuseNonRead(statement: string): never {
  const words = statement.replace(/Stmt$/, "").replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  refuse(
    `SQL here is read-only: only SELECT is allowed, not ${words.toUpperCase()}.`,
    statement === "ExplainStmt"
      ? "To check a statement without running it, pass validate_only: true."
      : "describeSqlSchema() shows the tables, and searchTools() finds the tools that change data.",
  );
}

export function onlyStatement<T>(statements: readonly T[]): T {
  const [first] = statements;
  if (first === undefined) refuse("The SQL holds no statement.", "Send one SELECT.");
  if (statements.length > 1) {
    refuse(`Only one statement is allowed, and this SQL holds ${statements.length}.`, "Make one call for each SELECT.");
  }
  return first;
}

export function tooDeep(limit: number): ToolError {
  return new ToolError(
    "limit",
    `The statement is nested too deeply (limits.statementDepth is ${limit}).`,
    "Name the inner parts with WITH, or split the work over several statements.",
  );
}

/** Runs one step of a descent into a parser's tree, refusing it past the limit. */
export type Descend = <T>(step: () => T) => T;

export function boundedDescent(limit: number): Descend {
  // The statement and its innermost value are steps too, but nobody counts them as nesting.
  let depth = -3;
  return (step) => {
    if (++depth > limit) throw tooDeep(limit);
    const result = step();
    depth--;
    return result;
  };
}

export function checkBrackets(tokens: readonly { readonly text: string }[], limit: number): void {
  let depth = 0;
  for (const { text } of tokens) {
    if (text === "(" || text === "[") depth++;
    if (text === ")" || text === "]") depth--;
    if (depth > limit) throw tooDeep(limit);
  }
}

/** A pattern of SQL that this dialect lacks, and the spelling that works. */
export type Habit = readonly [pattern: RegExp, hint: string];

const foreignHabits: readonly Habit[] = [
  [/\bselect\s+(distinct\s+)?top\b/i, "Write LIMIT 10 at the end in place of TOP 10."],
  [/\bqualify\b/i, "There is no QUALIFY: compute the window in a subquery, and filter it with WHERE outside."],
  [/\b(group|order)\s+by\s+all\b/i, "List the keys, by name or position: GROUP BY 1, 2."],
  [/\*\s*(except|exclude)\s*\((?!\s*select)/i, "List the columns that you want."],
  [/\b(ignore|respect)\s+nulls\b/i, "Leave the NULL rows out with WHERE before the window."],
  [/^\s*(show|describe|desc|pragma|\.\w+|\\d)/i, "describeSqlSchema() shows the tables and their columns."],
];

export interface SyntaxFault {
  readonly engine: string;
  readonly message: string;
  readonly sql: string;
  readonly offset: number;
  readonly habits: readonly Habit[];
  readonly advice?: string;
}

export function refuseSyntax({ engine, message, sql, offset, habits, advice }: SyntaxFault): never {
  const line = sql.slice(0, offset).split("\n").length;
  const near = sql.slice(Math.max(0, offset - 30), offset + 30).replace(/\s+/g, " ");
  const code = sql
    .replace(/'[^']*'|--.*|\/\*[\s\S]*?(\*\/|$)/g, (match) => (match.startsWith("'") ? "''" : " "))
    .replace(/\s+/g, " ");
  const hints = [...habits, ...foreignHabits].filter(([pattern]) => pattern.test(code)).map(([, hint]) => hint);
  refuse(
    `${engine} cannot parse the statement: ${excerpt(message)}, on line ${line} in: ${near.trim()}`,
    hints.join(" ") ||
      `${advice ? `${advice}. ` : ""}The dialect is ${engine}. Put a name that is a keyword in "quotes".`,
  );
}

/** A table whose keys are lists of names, as a map from each name. */
export function byName<T>(table: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(Object.entries(table).flatMap(([names, value]) => names.split(" ").map((name) => [name, value])));
}
