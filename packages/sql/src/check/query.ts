import { literal, numberOf, sameTree } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Compound, Expr, Query, SortKey, Typed, Values } from "../tree.ts";
import { type Checking, spend } from "./checking.ts";
import { checkCtes } from "./ctes.ts";
import { checkExpr } from "./expression.ts";
import { named, type Output, type Scope } from "./scope.ts";
import { checkSelect, sortKeys } from "./select.ts";
import { alternativeTimes } from "./times.ts";
import { sharedType } from "./types.ts";

export type Surroundings = Pick<Scope, "checking" | "ctes" | "parent">;

export interface CheckedBody extends Pick<Query, "body" | "orderBy"> {
  readonly outputs: readonly Output[];
}

/** Is told the columns of a UNION's first part before the others are checked. */
type OnFirstPart = (outputs: readonly Output[]) => void;

export function checkQuery(
  written: Query,
  around: Surroundings,
  onFirstPart?: OnFirstPart,
): { query: Query; outputs: readonly Output[] } {
  const { checking, parent } = around;
  const { ctes, scope: cteScope } = checkCtes(written, around);
  const scope: Scope = { checking, parent, ctes: cteScope, sources: [], fields: [], aliases: [] };
  const { body, orderBy, outputs } = checkBody(written, scope, onFirstPart);
  const query: Query = {
    ctes,
    recursive: written.recursive,
    body,
    orderBy,
    limit: written.limit && checkExpr(written.limit, scope),
    offset: written.offset && checkExpr(written.offset, scope),
    withTies: written.withTies,
  };
  checking.queries.push(query);
  return { query, outputs };
}

function checkBody(written: Query, scope: Scope, onFirstPart?: OnFirstPart): CheckedBody {
  const { body: node } = written;
  if (node.kind === "select") return checkSelect(node, written.orderBy, scope);
  const { body, outputs } = node.kind === "values" ? checkValues(node, scope) : checkCompound(node, scope, onFirstPart);
  return { body, outputs, orderBy: resultOrder(written, outputs, scope) };
}

function sameWidth<T>(rows: readonly (readonly T[])[], what: string): T[][] {
  const [first = []] = rows;
  const other = rows.find((row) => row.length !== first.length);
  if (other) {
    refuse(
      `The ${what} have ${first.length} and ${other.length} columns.`,
      "Give each the same columns, by name rather than *.",
    );
  }
  return first.map((_, at) => rows.map((row) => row[at] as T));
}

function checkValues(node: Values, scope: Scope): Omit<CheckedBody, "orderBy"> {
  const rows = node.rows.map((row) => row.map((value) => checkExpr(value, scope)));
  const outputs = sameWidth(rows, "rows of VALUES").map((column, at): Output => {
    const name = `column${at + 1}`;
    return { name, slot: name, ...sharedType(column), require: () => {} };
  });
  return { body: { kind: "values", rows }, outputs };
}

/** Gives one column's times the same form in every part, so that they sort and merge rightly. */
function withAlikeTimes(column: readonly Output[], { checking }: Scope): readonly Typed[] {
  const items = column.flatMap(({ item, lazy }) => (item && !lazy ? [item] : []));
  if (items.length < column.length) return column;
  const values = alternativeTimes(
    items.map(({ expr }) => expr),
    checking,
  );
  for (const [at, item] of items.entries()) item.expr = values[at] ?? item.expr;
  return values;
}

function checkCompound(node: Compound, scope: Scope, onFirstPart?: OnFirstPart): Omit<CheckedBody, "orderBy"> {
  const parts = node.parts.map((written, at) => {
    const part = checkQuery(written, scope, at === 0 ? onFirstPart : undefined);
    if (at === 0) onFirstPart?.(part.outputs);
    return part;
  });
  const outputs = sameWidth(
    parts.map((part) => part.outputs),
    `parts of the ${node.op}`,
  ).map((column): Output => {
    const { name, slot, added } = column[0] as Output;
    const require = (): void => {
      for (const output of column) output.require();
    };
    // Any other set operation compares whole rows.
    const lazy = node.op === "UNION ALL" && column.every((output) => output.lazy);
    if (!lazy) require();
    return { name, slot, added, ...sharedType(withAlikeTimes(column, scope)), lazy, require };
  });
  return { body: { ...node, parts: parts.map((part) => part.query) }, outputs };
}

/** Where a part of a set operation selects this very expression, or calls a column by this name. */
function positionIn({ body }: Query, key: Expr, checking: Checking): number {
  if (body.kind === "compound")
    return body.parts.map((part) => positionIn(part, key, checking)).find((at) => at >= 0) ?? -1;
  if (body.kind === "values" || body.items.some((item) => item.kind === "star")) return -1;
  spend(checking, body.items.length);
  const name = key.kind === "column" ? key.name.toLowerCase() : undefined;
  return body.items.findIndex(
    (item) => item.kind === "item" && (sameTree(item.expr, key) || (name && item.alias?.toLowerCase() === name)),
  );
}

/** A set operation can be sorted only by its own columns. */
function resultOrder(written: Query, outputs: readonly Output[], scope: Scope): SortKey[] {
  return sortKeys(written.orderBy, scope, (key) => {
    const [byName] = key.kind === "column" ? named(outputs, key.name) : [];
    const at = byName ? outputs.indexOf(byName) : (numberOf(key) ?? positionIn(written, key, scope.checking) + 1) - 1;
    const output =
      outputs[at] ??
      refuse(
        "After UNION, INTERSECT, EXCEPT or VALUES, ORDER BY takes only the result's columns.",
        `Use one of ${outputs.map(({ name }) => name).join(", ")}, or write SELECT * FROM (…) ORDER BY ….`,
      );
    output.require();
    return literal(String(at + 1));
  }).flatMap((key) => scope.checking.dialect.orderKeys(key, undefined, scope.checking));
}
