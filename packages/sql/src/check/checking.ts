import { type Caller, ToolError } from "@spangate/core";
import type { SqlCatalog } from "../catalog.ts";
import type { SqlParam } from "../checked-query.ts";
import type { DialectFacts } from "../dialect.ts";
import { mapOperands, sizeOf } from "../nodes.ts";
import type { Expr, Query, TableRead } from "../tree.ts";

/** The state of checking one statement. */
export interface Checking {
  readonly dialect: DialectFacts;
  readonly catalog: SqlCatalog;
  readonly caller: Caller;
  readonly params: readonly SqlParam[];
  /** The parameters that the rebuilt statement binds, in its order. */
  readonly bound: number[];
  /** The parameters whose values shaped the rebuilt statement. */
  readonly pinned: Set<number>;
  readonly notes: Set<string>;
  readonly reads: TableRead[];
  /** Every checked query, inner ones first. */
  readonly queries: Query[];
  readonly aliases: Names;
  /** The templates of `fill` that are parsed already. */
  readonly templates: Map<string, Expr>;
  /**
   * How many more nodes rewriting may add, or their worth in searching. Checking holds the main thread, and nested
   * rewrites that repeat an operand would grow exponentially.
   */
  spareNodes: number;
}

/** Gives each name once, as near to the wanted one as both engines take it without folding or cutting it. */
export type Names = (wanted: string) => string;

export function uniqueNames(...reserved: string[]): Names {
  // SQLite reads TRUE and FALSE as columns where there are such.
  const uses = new Map([...reserved, "true", "false"].map((name) => [name, 1]));
  return (wanted) => {
    const base = /^\w{1,50}$/.test(wanted) ? wanted.toLowerCase() : "_";
    let count = uses.get(base) ?? 0;
    let name = base;
    while (uses.has(name)) name = `${base}_${++count}`;
    uses.set(base, count).set(name, 1);
    return name;
  };
}

export function spend(checking: Checking, nodes: number): void {
  checking.spareNodes -= nodes;
  if (checking.spareNodes >= 0) return;
  throw new ToolError(
    "limit",
    "The statement grows past limits.statementBytes once its aliases, stars, parameters, dotted keys and time functions are written out.",
    "Compute a repeated expression once, in a WITH, and name only the columns that you need.",
  );
}

/** Accounts for comparing this many names or nodes, each of which costs far less than writing one. */
export const spendOnSearch = (checking: Checking, comparisons: number): void => spend(checking, comparisons / 100);

/** Accounts for one more copy of an expression. */
export function repeat(checking: Checking, expr: Expr): Expr {
  spend(checking, sizeOf(expr));
  return expr;
}

function parseTemplate(template: string, dialect: DialectFacts): Expr {
  const { body } = dialect.reread(`SELECT ${template}`);
  const item = body.kind === "select" ? body.items[0] : undefined;
  if (item?.kind !== "item") throw new Error(`${template} is not an expression`);
  return item.expr;
}

/** The expression that `template` spells, with checked expressions in place of $1, $2 and so on. */
export function fill(checking: Checking, template: string, ...args: Expr[]): Expr {
  const substitute = (expr: Expr): Expr => {
    const arg = expr.kind === "param" ? args[expr.index] : undefined;
    return arg ? repeat(checking, arg) : mapOperands(expr, substitute);
  };
  const parsed = checking.templates.get(template) ?? parseTemplate(template, checking.dialect);
  checking.templates.set(template, parsed);
  return substitute(repeat(checking, parsed));
}
