import type * as Ast from "sqlite3-parser";
import { tokenName, withOptions } from "sqlite3-parser";
import type { Statement } from "../dialect.ts";
import { literal, operator, selectOf } from "../nodes.ts";
import {
  boundedDescent,
  checkBrackets,
  type Descend,
  excerpt,
  onlyStatement,
  refuse,
  refuseNonRead,
  refuseSyntax,
} from "../refusals.ts";
import type { Call, Expr, FrameBound, From, Join, Query, Select, SortKey, Values, Window } from "../tree.ts";
import { habits } from "./hints.ts";

const parser = withOptions({ digitSeparator: "_" });

const operators: Record<Ast.Operator | Ast.UnaryOperator, string> = {
  Add: "+",
  And: "AND",
  ArrowRight: "->",
  ArrowRightShift: "->>",
  BitwiseAnd: "&",
  BitwiseNot: "~",
  BitwiseOr: "|",
  Concat: "||",
  Divide: "/",
  Equals: "=",
  Greater: ">",
  GreaterEquals: ">=",
  Is: "IS",
  IsNot: "IS NOT",
  LeftShift: "<<",
  Less: "<",
  LessEquals: "<=",
  Modulus: "%",
  Multiply: "*",
  Negative: "-",
  Not: "NOT",
  NotEquals: "<>",
  Or: "OR",
  Positive: "+",
  RightShift: ">>",
  Subtract: "-",
};

/** `UnboundedPrecedingFrameBound` as UNBOUNDED PRECEDING, and so on. */
const keywords = (name: string): string =>
  name
    .replace(/FrameBound$|Literal$/, "")
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toUpperCase();

const joinBits = { cross: 2, natural: 4, left: 8, right: 16 };

interface Reading {
  readonly sql: string;
  readonly descend: Descend;
  paramAt(variable: Ast.VariableExpr): number;
}

export function read(sql: string, depthLimit: number): Statement {
  const tokens = [...parser.tokenize(sql)];
  checkBrackets(tokens, depthLimit);
  const indexes = new Map<number, number>();
  let paramCount = 0;
  const root = parseOne(sql);
  for (const { text, span, type } of tokens) {
    if (tokenName(type) !== "VARIABLE") continue;
    if (!/^(\?|[?$][1-9]\d*)$/.test(text)) {
      refuse(`${excerpt(text)} is not a parameter here.`, "Write ? for each value, and pass the values as an array.");
    }
    const position = text === "?" ? paramCount + 1 : Number(text.slice(1));
    indexes.set(span.offset, position - 1);
    paramCount = Math.max(paramCount, position);
  }
  const paramAt: Reading["paramAt"] = ({ span }) => indexes.get(span.offset) ?? 0;
  return { query: readQuery(root, { sql, descend: boundedDescent(depthLimit), paramAt }), paramCount };
}

export function reread(sql: string): Query {
  return readQuery(parseOne(sql), { sql, descend: (step) => step(), paramAt: ({ name }) => Number(name.slice(1)) - 1 });
}

function parseOne(sql: string): Ast.Select {
  const result = parser.parse(sql);
  if (result.status === "ok") {
    const statement = onlyStatement(result.root.cmds);
    return statement.type === "SelectStmt" ? statement.body : refuseNonRead(statement.type);
  }
  const [error] = result.errors;
  refuseSyntax({
    engine: "SQLite",
    message: error?.message ?? "syntax error",
    sql,
    offset: error?.span.offset ?? 0,
    habits,
    advice: error?.hints?.[0]?.message,
  });
}

function readQuery(node: Ast.Select, reading: Reading): Query {
  return reading.descend(() => ({
    ctes: node.with?.ctes.map((cte) => ({
      name: cte.tblName.text,
      columns: cte.columns?.map((column) => column.colName.text),
      materialized: ({ Any: undefined, Yes: "MATERIALIZED", No: "NOT MATERIALIZED" } as const)[cte.materialized],
      query: readQuery(cte.select, reading),
    })),
    recursive: node.with?.recursive,
    body: readCompound(node, node.compounds?.length ?? 0, reading),
    orderBy: readKeys(node.orderBy, reading),
    limit: node.limit && readExpr(node.limit.expr, reading),
    offset: node.limit?.offset && readExpr(node.limit.offset, reading),
  }));
}

/** The first select and the `count` that follow it, grouped from the left. */
function readCompound(node: Ast.Select, count: number, reading: Reading): Query["body"] {
  const compounds = node.compounds ?? [];
  const op = compounds[count - 1]?.operator;
  if (!op) return readSelect(node.select, reading);
  let start = count;
  while (compounds[start - 1]?.operator === op) start--;
  const first =
    start === 0 ? readSelect(node.select, reading) : reading.descend(() => readCompound(node, start, reading));
  const rest = compounds.slice(start, count).map((part) => readSelect(part.select, reading));
  return { kind: "compound", op: keywords(op), parts: [first, ...rest].map((body) => ({ body, orderBy: [] })) };
}

function readSelect(node: Ast.OneSelect, reading: Reading): Select | Values {
  if (node.type === "SelectValues") {
    return { kind: "values", rows: node.values.map((row) => readAll(row.values, reading)) };
  }
  return {
    kind: "select",
    distinct: node.distinctness === "Distinct",
    items: node.columns.map((column) => {
      if (column.type === "StarResultColumn") return { kind: "star" };
      if (column.type === "TableStarResultColumn") return { kind: "star", table: column.table.text };
      const { offset, length } = column.expr.span;
      const label = reading.sql.slice(offset, offset + length);
      return { kind: "item", expr: readExpr(column.expr, reading), alias: column.alias?.name.text, label };
    }),
    from: node.from && readJoins(node.from, node.from.joins?.length ?? 0, reading),
    where: node.whereClause && readExpr(node.whereClause, reading),
    groupBy: readAll(node.groupBy, reading),
    having: node.having && readExpr(node.having, reading),
    windows: (node.windowClause ?? []).map(({ name, window }) => ({
      name: name.text,
      window: readWindow(window, reading),
    })),
  };
}

function readJoins(node: Ast.FromClause, count: number, reading: Reading): From {
  const join = node.joins?.[count - 1];
  if (!join) return readTable(node.select ?? refuse("FROM names no table."), reading);
  const bits = join.operator.type === "TypedJoinJoinOperator" ? (join.operator.joinType ?? 0) : undefined;
  return {
    kind: "join",
    op: bits === undefined ? "," : joinOp(bits),
    natural: Boolean((bits ?? 0) & joinBits.natural),
    left: reading.descend(() => readJoins(node, count - 1, reading)),
    right: readTable(join.table, reading),
    on: join.constraint?.type === "OnJoinConstraint" ? readExpr(join.constraint.expr, reading) : undefined,
    using:
      join.constraint?.type === "UsingJoinConstraint" ? join.constraint.columns.map(({ text }) => text) : undefined,
  };
}

function joinOp(bits: number): Join["op"] {
  if (bits & joinBits.left) return bits & joinBits.right ? "FULL JOIN" : "LEFT JOIN";
  if (bits & joinBits.right) return "RIGHT JOIN";
  return bits & joinBits.cross ? "CROSS JOIN" : "JOIN";
}

function readTable(node: Ast.SelectTable, reading: Reading): From {
  const alias = node.alias?.name.text;
  switch (node.type) {
    case "TableSelectTable":
      if (node.indexed) refuse("Index hints are not allowed.", "Leave out INDEXED BY or NOT INDEXED.");
      return { kind: "table", schema: node.tblName.dbName?.text, name: node.tblName.objName.text, alias };
    case "TableCallSelectTable":
      return {
        kind: "function",
        name: node.tblName.objName.text.toLowerCase(),
        args: readAll(node.args, reading),
        alias,
      };
    case "SelectSelectTable":
      return { kind: "derived", query: readQuery(node.select, reading), alias };
    case "SubSelectTable": {
      const from = readJoins(node.from, node.from.joins?.length ?? 0, reading);
      if (alias === undefined) return from;
      return { kind: "derived", query: selectOf({ items: [{ kind: "star" }], from }), alias };
    }
  }
}

function readKeys(keys: readonly Ast.SortedColumn[] | undefined, reading: Reading): SortKey[] {
  return (keys ?? []).map((key) => ({
    expr: readExpr(key.expr, reading),
    descending: key.order === "Desc",
    nulls: key.nulls && (key.nulls === "First" ? "FIRST" : "LAST"),
  }));
}

function readWindow({ base, partitionBy, orderBy, frameClause: frame }: Ast.Window, reading: Reading): Window {
  const bound = (node: Ast.FrameBound | undefined): FrameBound => ({
    offset: node && "expr" in node ? readExpr(node.expr, reading) : undefined,
    edge: node ? keywords(node.type) : "CURRENT ROW",
  });
  return {
    base: base?.text,
    partitionBy: readAll(partitionBy, reading),
    orderBy: readKeys(orderBy, reading),
    frame: frame && {
      unit: keywords(frame.mode),
      bounds: [bound(frame.start), bound(frame.end)],
      exclude: frame.exclude && keywords(frame.exclude),
    },
  };
}

function readCall(node: Ast.FunctionCallExpr | Ast.FunctionCallStarExpr, reading: Reading): Call {
  const { filterClause, overClause } = node.filterOver ?? {};
  const call: Call = {
    kind: "call",
    name: node.name.name.toLowerCase(),
    args: [],
    filter: filterClause && readExpr(filterClause, reading),
    over: overClause?.type === "WindowOver" ? readWindow(overClause.window, reading) : overClause?.name.text,
  };
  if (node.type === "FunctionCallStarExpr") return { ...call, star: true };
  return {
    ...call,
    args: readAll(node.args, reading),
    distinct: node.distinctness === "Distinct",
    withinGroup: node.orderBy?.type === "WithinGroupFunctionCallOrder",
    orderBy: node.orderBy?.type === "SortListFunctionCallOrder" ? readKeys(node.orderBy.columns, reading) : undefined,
  };
}

function readBinary(node: Ast.BinaryExpr, reading: Reading): Expr {
  const operands = [node.right];
  let { left } = node;
  // A long list of conditions is not nesting, although the parser nests it.
  while ((node.op === "And" || node.op === "Or") && left.type === "BinaryExpr" && left.op === node.op) {
    operands.push(left.right);
    left = left.left;
  }
  return operator(operators[node.op], ...readAll([left, ...operands.reverse()], reading));
}

function readSize(size: Ast.TypeSize | undefined): number[] | undefined {
  if (!size) return undefined;
  const parts = size.type === "MaxSizeTypeSize" ? [size.size] : [size.size1, size.size2];
  return parts.map((part) => (part.type === "NumericLiteral" ? Number(part.value) : 0));
}

const readAll = (nodes: readonly Ast.Expr[] | undefined, reading: Reading): Expr[] =>
  (nodes ?? []).map((node) => readExpr(node, reading));

function readExpr(node: Ast.Expr, reading: Reading): Expr {
  const subquery = (form: "" | "EXISTS", select: Ast.Select): Expr => ({
    kind: "subquery",
    form,
    query: readQuery(select, reading),
  });
  if (node.type === "SubqueryExpr") return subquery("", node.select);
  if (node.type === "ExistsExpr") return subquery("EXISTS", node.select);
  if (node.type === "InSelectExpr") {
    const value = reading.descend(() => readExpr(node.lhs, reading));
    return operator(node.not ? "NOT IN" : "IN", value, subquery("", node.rhs));
  }
  if (node.type === "ParenthesizedExpr" && node.exprs.length === 1 && node.exprs[0]) {
    return readExpr(node.exprs[0], reading);
  }
  return reading.descend((): Expr => {
    const not = "not" in node && node.not ? "NOT " : "";
    switch (node.type) {
      case "Id":
        if (/^(true|false)$/i.test(node.name) && node.span.length === node.name.length) {
          return literal(node.name.toUpperCase());
        }
        return { kind: "column", name: node.name };
      case "NameExpr":
        return { kind: "column", name: node.name.text };
      case "QualifiedExpr":
        return { kind: "column", table: node.table.text, name: node.column.text };
      case "NumericLiteral":
        return literal(node.value);
      case "StringLiteral":
        return { kind: "string", value: node.value };
      case "BlobLiteral":
        return literal(`x'${Buffer.from(node.bytes).toString("hex")}'`);
      case "NullLiteral":
      case "CurrentDateLiteral":
      case "CurrentTimeLiteral":
      case "CurrentTimestampLiteral":
        return literal(keywords(node.type).replace(" ", "_"));
      case "VariableExpr":
        return { kind: "param", index: reading.paramAt(node) };
      case "UnaryExpr":
        return operator(operators[node.op], readExpr(node.expr, reading));
      case "BinaryExpr":
        return readBinary(node, reading);
      case "IsNullExpr":
      case "NotNullExpr":
        return operator(node.type === "IsNullExpr" ? "IS" : "IS NOT", readExpr(node.expr, reading), literal("NULL"));
      case "BetweenExpr":
        return operator(`${not}BETWEEN`, ...readAll([node.lhs, node.start, node.end], reading));
      case "LikeExpr": {
        const operands = node.escape ? [node.lhs, node.rhs, node.escape] : [node.lhs, node.rhs];
        return operator(`${not}${keywords(node.op)}`, ...readAll(operands, reading));
      }
      case "InListExpr": {
        const list: Expr = { kind: "list", form: "", args: readAll(node.rhs, reading) };
        return operator(`${not}IN`, readExpr(node.lhs, reading), list);
      }
      case "InTableExpr": {
        const name = node.rhs.objName.text;
        const from: From = node.args
          ? { kind: "function", name: name.toLowerCase(), args: readAll(node.args, reading) }
          : { kind: "table", schema: node.rhs.dbName?.text, name };
        const query = selectOf({ items: [{ kind: "star" }], from });
        return operator(`${not}IN`, readExpr(node.lhs, reading), { kind: "subquery", form: "", query });
      }
      case "ParenthesizedExpr":
        return { kind: "list", form: "", args: readAll(node.exprs, reading) };
      case "CaseExpr":
        return {
          kind: "case",
          base: node.base && readExpr(node.base, reading),
          tests: node.whenThenPairs.map((pair) => readExpr(pair.when, reading)),
          results: readAll([...node.whenThenPairs.map((pair) => pair.then), node.elseExpr ?? []].flat(), reading),
        };
      case "CastExpr": {
        const to = node.typeName?.name.toLowerCase() ?? "";
        return { kind: "cast", value: readExpr(node.expr, reading), to, size: readSize(node.typeName?.size) };
      }
      case "CollateExpr":
        return { kind: "collate", value: readExpr(node.expr, reading), collation: node.collation.toLowerCase() };
      case "FunctionCallExpr":
      case "FunctionCallStarExpr":
        return readCall(node, reading);
      default:
        refuse(`${keywords(node.type.replace(/Expr$/, ""))} is not allowed in a query.`);
    }
  });
}
