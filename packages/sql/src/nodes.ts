import type { Call, Expr, Query, Select, SortKey, ValueType, Window } from "./tree.ts";

export const literal = (text: string): Expr => ({ kind: "literal", text });

export const text = (value: string): Expr => ({ kind: "string", value, type: "text" });

export const call = (name: string, ...args: Expr[]): Call => ({ kind: "call", name, args });

export const typed = (expr: Expr, type: ValueType | undefined): Expr => ({ ...expr, type });

export function numberOf(expr: Expr | undefined): number | undefined {
  return expr?.kind === "literal" && /^-?[\d.]/.test(expr.text) ? Number(expr.text.replaceAll("_", "")) : undefined;
}

export const stringOf = (expr: Expr | undefined): string | undefined =>
  expr?.kind === "string" ? expr.value : undefined;

/** Folds signs and chains as PostgreSQL's parser does, so that a tree has one form however it was made. */
export function operator(op: string, ...args: Expr[]): Expr {
  const [first] = args;
  if (op === "-" && args.length === 1 && first?.kind === "literal" && numberOf(first) !== undefined) {
    if (first.text === "0") return first;
    return { ...first, text: first.text.startsWith("-") ? first.text.slice(1) : `-${first.text}` };
  }
  if (op !== "AND" && op !== "OR") return { kind: "operator", op, args };
  if (first && args.length === 1) return first;
  const chained = first?.kind === "operator" && first.op === op;
  return { kind: "operator", op, args: chained ? [...first.args, ...args.slice(1)] : args };
}

export function selectOf(parts: Pick<Select, "items" | "from" | "where">): Query {
  return { body: { kind: "select", groupBy: [], windows: [], ...parts }, orderBy: [] };
}

type Change = (expr: Expr) => Expr;

const mapKeys = (keys: readonly SortKey[], change: Change): SortKey[] =>
  keys.map((key) => ({ ...key, expr: change(key.expr) }));

export function mapWindow({ base, partitionBy, orderBy, frame }: Window, change: Change): Window {
  return {
    base,
    partitionBy: partitionBy.map((expr) => change(expr)),
    orderBy: mapKeys(orderBy, change),
    frame: frame && {
      ...frame,
      bounds: frame.bounds.map(({ offset, edge }) => ({ offset: offset && change(offset), edge })),
    },
  };
}

/** A copy with each direct operand changed. It does not enter a subquery. */
export function mapOperands<E extends Expr>(expr: E, change: Change): E;
export function mapOperands(expr: Expr, change: Change): Expr {
  const all = (list: readonly Expr[]): Expr[] => list.map((operand) => change(operand));
  switch (expr.kind) {
    case "operator":
    case "list":
      return { ...expr, args: all(expr.args) };
    case "call":
      return {
        ...expr,
        args: all(expr.args),
        orderBy: expr.orderBy && mapKeys(expr.orderBy, change),
        filter: expr.filter && change(expr.filter),
        over: typeof expr.over === "object" ? mapWindow(expr.over, change) : expr.over,
      };
    case "case":
      return { ...expr, base: expr.base && change(expr.base), tests: all(expr.tests), results: all(expr.results) };
    case "cast":
    case "collate":
      return { ...expr, value: change(expr.value) };
    case "subscript":
      return {
        ...expr,
        value: change(expr.value),
        lower: expr.lower && change(expr.lower),
        upper: expr.upper && change(expr.upper),
      };
    default:
      return expr;
  }
}

export function operandsOf(expr: Expr): Expr[] {
  const operands: Expr[] = [];
  mapOperands(expr, (operand) => {
    operands.push(operand);
    return operand;
  });
  return operands;
}

/** Whether the test holds for the expression or any part of it outside a subquery. */
export function contains(expr: Expr, test: (part: Expr) => boolean): boolean {
  return test(expr) || operandsOf(expr).some((operand) => contains(operand, test));
}

const annotations = new Set(["type", "types", "dotted", "decimal", "neverNull", "bucket", "label", "read"]);

const isNode = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** The number of nodes, subqueries included. Long text counts as many. */
export function sizeOf(tree: unknown): number {
  if (!isNode(tree)) return typeof tree === "string" ? tree.length >> 4 : 0;
  let size = 1;
  for (const key in tree) if (!annotations.has(key)) size += sizeOf(tree[key]);
  return size;
}

/** Whether two trees say the same, leaving aside what the guard noted on them. */
export function sameTree(a: unknown, b: unknown): boolean {
  if (!isNode(a) || !isNode(b)) return (a ?? false) === (b ?? false);
  for (const key in a) if (!annotations.has(key) && !sameTree(a[key], b[key])) return false;
  for (const key in b) if (!(key in a) && !annotations.has(key) && !sameTree(undefined, b[key])) return false;
  return true;
}
