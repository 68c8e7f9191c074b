import { selectOf, stringOf, typed } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Expr, Item, List, Operator, Subquery } from "../tree.ts";
import type { Checking } from "./checking.ts";
import { comparableTimes, noteBareDate } from "./times.ts";
import { isNumber, isNumberText, isTime } from "./types.ts";

export const isComparison = (op: string): boolean =>
  /^([=<>]|<[=>]|>=|IS( NOT)?( DISTINCT FROM)?|(NOT )?(IN|BETWEEN( SYMMETRIC)?))$/.test(op);

export const isOrdering = (op: string): boolean => /^[<>]=?$|BETWEEN/.test(op);

const isRow = (value: Expr): value is List => value.kind === "list" && (value.form === "" || value.form === "ROW");

/** SQLite would find no match, and PostgreSQL would fail without saying what to write. */
function checkJsonCompared(values: readonly Expr[]): void {
  const json = values.find((value) => value.type === "json" && (value.kind !== "column" || value.dotted));
  const isPlain = (value: Expr): boolean =>
    isNumber(value) ||
    value.type === "boolean" ||
    (value.kind === "column" && value.type === "text" && json?.dotted) ||
    /^(?!(true|false|null)$)[^"[{\d\s-]/.test(stringOf(value) ?? "");
  if (json && values.some(isPlain)) {
    refuse("-> gives JSON text, which never equals a plain value.", "Take the last step with ->>, as in x ->> 'key'.");
  }
}

/** Values that are compared with each other, in forms that compare rightly. Rows are matched by position. */
export function comparable(values: readonly Expr[], checking: Checking): readonly Expr[] {
  const rows = values.filter(isRow);
  const [first] = rows;
  if (first && rows.length === values.length && rows.every((row) => row.args.length === first.args.length)) {
    const columns = first.args.map((_, at) =>
      comparable(
        rows.flatMap((row) => row.args[at] ?? []),
        checking,
      ),
    );
    return rows.map((row, index) => ({ ...row, args: columns.flatMap((column) => column[index] ?? []) }));
  }
  checkJsonCompared(values);
  return values.some(isTime) ? comparableTimes(values, checking) : checking.dialect.comparable(values, checking);
}

/** Where a subquery's columns need another form, it is wrapped in a select that gives them. */
function withSubquery(value: Expr, subquery: Subquery, checking: Checking): readonly Expr[] {
  const { query, types = [] } = subquery;
  const alias = checking.aliases("compared");
  const columns = types.map((type, at): Expr => ({ kind: "column", table: alias, name: `c${at}`, type }));
  const [only] = columns;
  const row: Expr = only && columns.length === 1 ? only : { kind: "list", form: "", args: columns };
  const [left = value, right = row] = comparable([value, row], checking);
  const changed = isRow(right) ? right.args : [right];
  if (changed.every((column, at) => column === columns[at])) return [left, subquery];
  const name = checking.aliases("_cte");
  const items = changed.map((expr): Item => ({ kind: "item", expr }));
  const ctes = [{ name, columns: types.map((_, at) => `c${at}`), query }];
  return [left, { ...subquery, query: { ...selectOf({ items, from: { kind: "table", name, alias } }), ctes } }];
}

function comparedOperands({ op, args, quantifier }: Operator, checking: Checking): readonly Expr[] {
  const [left, right] = args;
  if (!left || !right) return args;
  const isSet = quantifier !== undefined || op.endsWith("IN");
  if (right.kind === "subquery" && right.form === "" && (isSet || isRow(left))) {
    return withSubquery(left, right, checking);
  }
  if (isSet && right.kind === "list") {
    const [value = left, ...options] = comparable([left, ...right.args], checking);
    return [value, { ...right, args: options }];
  }
  const isTruthTest = op.startsWith("IS") && right.kind === "literal" && /^[A-Z]+$/.test(right.text);
  return isSet || isTruthTest ? args : comparable(args, checking);
}

export function checkComparison(node: Operator, checking: Checking): Expr {
  noteBareDate(node.op, node.args, checking);
  const quoted = node.args.map(stringOf).find(isNumberText);
  if (quoted && isOrdering(node.op) && node.args.some(({ type }) => type === "extracted")) {
    refuse(
      `'${excerpt(quoted)}' is text, so a number from JSON would not be compared with it by size.`,
      "Write the number without quotes. To compare as text, write CAST(x AS text).",
    );
  }
  const args = comparedOperands(node, checking);
  return typed(checking.dialect.operator({ ...node, args }, checking), "boolean");
}
