import type * as Ast from "libpg-query";
import { call, literal, operator } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Expr, FrameBound, List, SortKey, Window } from "../tree.ts";
import { readStatement } from "./read.ts";
import { builtInName, itemsOf, kindOfNode, namesOf, onlyKnown, type Reading, refuseSyntaxKind } from "./reading.ts";

export const readAll = (nodes: readonly (Ast.Node | undefined)[] | undefined, reading: Reading): Expr[] =>
  (nodes ?? []).flatMap((node) => (node ? [readExpr(node, reading)] : []));

export const readOptional = (node: Ast.Node | undefined, reading: Reading): Expr | undefined =>
  node && readExpr(node, reading);

export function readKeys(nodes: readonly Ast.Node[] | undefined, reading: Reading): SortKey[] {
  return (nodes ?? []).map((node) => {
    const key = "SortBy" in node ? node.SortBy : refuseSyntaxKind(kindOfNode(node));
    const { node: expr, sortby_dir, sortby_nulls } = onlyKnown(key, "node", "sortby_dir", "sortby_nulls");
    const nulls =
      sortby_nulls === "SORTBY_NULLS_FIRST" ? "FIRST" : sortby_nulls === "SORTBY_NULLS_LAST" ? "LAST" : undefined;
    return { expr: readExpr(expr, reading), descending: sortby_dir === "SORTBY_DESC", nulls };
  });
}

/** The bits of `frameOptions`. An end's bit is twice its start's. */
const frameBits = {
  written: 0x1,
  unit: { RANGE: 0x2, ROWS: 0x4, GROUPS: 0x8 },
  start: {
    "UNBOUNDED PRECEDING": 0x20,
    "UNBOUNDED FOLLOWING": 0x80,
    "CURRENT ROW": 0x200,
    PRECEDING: 0x800,
    FOLLOWING: 0x2000,
  },
  exclude: { "CURRENT ROW": 0x8000, GROUP: 0x10000, TIES: 0x20000 },
};

export function readWindow(node: Ast.WindowDef, reading: Reading): Window {
  const options = node.frameOptions ?? 0;
  const chosen = (bits: Record<string, number>, shift = 0): string | undefined =>
    Object.entries(bits).find(([, bit]) => options & (bit << shift))?.[0];
  const bounds = [node.startOffset, node.endOffset].map(
    (offset, at): FrameBound => ({ offset: readOptional(offset, reading), edge: chosen(frameBits.start, at) ?? "" }),
  );
  const frame = { unit: chosen(frameBits.unit) ?? "", bounds, exclude: chosen(frameBits.exclude) };
  return {
    base: node.refname,
    partitionBy: readAll(node.partitionClause, reading),
    orderBy: readKeys(node.orderClause, reading),
    frame: options & frameBits.written ? frame : undefined,
  };
}

function readConstant({ ival, fval, sval, boolval, isnull }: Ast.A_Const): Expr {
  if (isnull) return literal("NULL");
  if (sval) return { kind: "string", value: sval.sval ?? "" };
  if (boolval) return literal(boolval.boolval ? "TRUE" : "FALSE");
  if (ival) return literal(String(ival.ival ?? 0));
  return fval?.fval ? literal(fval.fval) : refuse("Bit strings are not allowed.", "Write an integer.");
}

function readOperation({ kind = "AEXPR_OP", name, lexpr, rexpr }: Ast.A_Expr, reading: Reading): Expr {
  const op = builtInName(name);
  const operands = (): Expr[] => readAll([lexpr, rexpr], reading);
  if (kind.includes("BETWEEN")) return operator(op, ...readAll([lexpr, ...itemsOf(rexpr)], reading));
  switch (kind) {
    case "AEXPR_OP_ANY":
    case "AEXPR_OP_ALL":
      return { kind: "operator", op, args: operands(), quantifier: kind === "AEXPR_OP_ANY" ? "ANY" : "ALL" };
    case "AEXPR_DISTINCT":
      return operator("IS DISTINCT FROM", ...operands());
    case "AEXPR_NOT_DISTINCT":
      return operator("IS NOT DISTINCT FROM", ...operands());
    case "AEXPR_NULLIF":
      return call("nullif", ...operands());
    case "AEXPR_IN":
      return operator(op === "=" ? "IN" : "NOT IN", readExpr(lexpr, reading), list("", itemsOf(rexpr), reading));
    default:
      return operator(op, ...operands());
  }
}

/** The arguments of make_interval, the one allowed function that is usually called with names. */
const intervalParts = ["years", "months", "weeks", "days", "hours", "mins", "secs"];

function readArguments(name: string, nodes: readonly Ast.Node[], reading: Reading): Expr[] {
  const byName = new Map(
    nodes.flatMap((node) => ("NamedArgExpr" in node ? [[node.NamedArgExpr.name, node.NamedArgExpr.arg]] : [])),
  );
  if (byName.size === 0) return readAll(nodes, reading);
  if (name !== "make_interval" || intervalParts.filter((part) => byName.has(part)).length !== nodes.length) {
    refuse(`${name} does not take these named arguments.`, "Pass the arguments by position.");
  }
  return intervalParts.map((part) => readOptional(byName.get(part), reading) ?? literal("0"));
}

function readCall(node: Ast.FuncCall, reading: Reading): Expr {
  onlyKnown(
    node,
    "funcname",
    "funcformat",
    "args",
    "agg_star",
    "agg_distinct",
    "agg_order",
    "agg_within_group",
    "agg_filter",
    "over",
  );
  const name = builtInName(node.funcname);
  return {
    kind: "call",
    name,
    args: readArguments(name, node.args ?? [], reading),
    star: node.agg_star,
    distinct: node.agg_distinct,
    orderBy: node.agg_order && readKeys(node.agg_order, reading),
    withinGroup: node.agg_within_group,
    filter: readOptional(node.agg_filter, reading),
    over: node.over && (node.over.name ?? readWindow(node.over, reading)),
  };
}

function readCast({ arg, typeName = {} }: Ast.TypeCast, reading: Reading): Expr {
  const { names, typmods, arrayBounds } = onlyKnown(typeName, "names", "typmods", "typemod", "arrayBounds");
  const size = typmods?.map((node) =>
    "A_Const" in node && node.A_Const.ival
      ? (node.A_Const.ival.ival ?? 0)
      : refuse("A type's size must be an integer."),
  );
  return {
    kind: "cast",
    value: readExpr(arg, reading),
    to: builtInName(names),
    size,
    array: arrayBounds !== undefined,
  };
}

function readSubLink({ subLinkType, testexpr, operName, subselect }: Ast.SubLink, reading: Reading): Expr {
  const form = subLinkType === "EXISTS_SUBLINK" ? "EXISTS" : subLinkType === "ARRAY_SUBLINK" ? "ARRAY" : "";
  const subquery: Expr = { kind: "subquery", form, query: readStatement(subselect, reading) };
  if (!testexpr) return subquery;
  const args = [reading.descend(() => readExpr(testexpr, reading)), subquery];
  if (!operName) return operator("IN", ...args);
  return {
    kind: "operator",
    op: builtInName(operName),
    args,
    quantifier: subLinkType === "ALL_SUBLINK" ? "ALL" : "ANY",
  };
}

function readColumn({ fields }: Ast.ColumnRef): Expr {
  const names = namesOf(fields);
  if (names.length > 2 && names[0] !== "public") {
    refuse(`${names.slice(0, 5).join(".")} is not a column.`, "Read JSON with attributes ->> 'llm.model_name'.");
  }
  return { kind: "column", table: names.at(-2), name: names.at(-1) ?? "" };
}

function readSubscripts(node: Ast.A_Indirection, count: number, reading: Reading): Expr {
  const step = node.indirection?.[count - 1];
  if (!step) return readExpr(node.arg, reading);
  if (!("A_Indices" in step)) {
    refuse(
      "A field of a row value cannot be read with a dot.",
      "Put the function in FROM, or read JSON with x ->> 'key'.",
    );
  }
  const { is_slice: slice, lidx, uidx } = step.A_Indices;
  const [lower, upper] = (slice ? [lidx, uidx] : [uidx]).map((bound) => readOptional(bound, reading));
  return {
    kind: "subscript",
    value: reading.descend(() => readSubscripts(node, count - 1, reading)),
    slice,
    lower,
    upper,
  };
}

function readCase({ arg, args = [], defresult }: Ast.CaseExpr, reading: Reading): Expr {
  const arms = args.flatMap((arm) => ("CaseWhen" in arm ? [arm.CaseWhen] : []));
  return {
    kind: "case",
    base: readOptional(arg, reading),
    tests: readAll(
      arms.map((arm) => arm.expr),
      reading,
    ),
    results: readAll([...arms.map((arm) => arm.result), defresult], reading),
  };
}

function readClock({ op = "SVFOP_USER" }: Ast.SQLValueFunction): Expr {
  const name = op.replace("SVFOP_", "");
  if (/^(CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?)$/.test(name)) return literal(name);
  refuse(
    `${name.replace(/_N$/, " with a precision")} is not allowed.`,
    "Of these keywords, use CURRENT_DATE or CURRENT_TIMESTAMP.",
  );
}

const list = (form: List["form"], nodes: readonly Ast.Node[] | undefined, reading: Reading): Expr => ({
  kind: "list",
  form,
  args: readAll(nodes, reading),
});

const groupingForms = {
  GROUPING_SET_EMPTY: "",
  GROUPING_SET_SIMPLE: "",
  GROUPING_SET_ROLLUP: "ROLLUP",
  GROUPING_SET_CUBE: "CUBE",
  GROUPING_SET_SETS: "GROUPING SETS",
} as const;

function readTest(arg: Ast.Node | undefined, test: string, reading: Reading): Expr {
  return operator(test.includes("_NOT_") ? "IS NOT" : "IS", readExpr(arg, reading), literal(test.replace(/.*_/, "")));
}

export function readExpr(node: Ast.Node | undefined, reading: Reading): Expr {
  if (!node) refuse("An expression is missing.");
  if ("SubLink" in node) return readSubLink(node.SubLink, reading);
  return reading.descend((): Expr => {
    if ("ColumnRef" in node) return readColumn(node.ColumnRef);
    if ("A_Const" in node) return readConstant(node.A_Const);
    if ("ParamRef" in node) {
      return { kind: "param", index: (node.ParamRef.number || refuse("Parameters are numbered from $1.")) - 1 };
    }
    if ("A_Expr" in node) return readOperation(node.A_Expr, reading);
    if ("BoolExpr" in node) {
      return operator(String(node.BoolExpr.boolop).replace("_EXPR", ""), ...readAll(node.BoolExpr.args, reading));
    }
    if ("FuncCall" in node) return readCall(node.FuncCall, reading);
    if ("TypeCast" in node) return readCast(node.TypeCast, reading);
    if ("CaseExpr" in node) return readCase(node.CaseExpr, reading);
    if ("NullTest" in node) return readTest(node.NullTest.arg, String(node.NullTest.nulltesttype), reading);
    if ("BooleanTest" in node) return readTest(node.BooleanTest.arg, String(node.BooleanTest.booltesttype), reading);
    if ("CoalesceExpr" in node) return call("coalesce", ...readAll(node.CoalesceExpr.args, reading));
    if ("GroupingFunc" in node) return call("grouping", ...readAll(node.GroupingFunc.args, reading));
    if ("MinMaxExpr" in node) {
      return call(node.MinMaxExpr.op === "IS_LEAST" ? "least" : "greatest", ...readAll(node.MinMaxExpr.args, reading));
    }
    if ("A_ArrayExpr" in node) return list("ARRAY", node.A_ArrayExpr.elements, reading);
    if ("RowExpr" in node) {
      return list(node.RowExpr.row_format === "COERCE_EXPLICIT_CALL" ? "ROW" : "", node.RowExpr.args, reading);
    }
    if ("GroupingSet" in node) {
      return list(groupingForms[node.GroupingSet.kind ?? "GROUPING_SET_EMPTY"], node.GroupingSet.content, reading);
    }
    if ("A_Indirection" in node) {
      return readSubscripts(node.A_Indirection, node.A_Indirection.indirection?.length ?? 0, reading);
    }
    if ("CollateClause" in node) {
      const { arg, collname } = node.CollateClause;
      return { kind: "collate", value: readExpr(arg, reading), collation: builtInName(collname) };
    }
    if ("SQLValueFunction" in node) return readClock(node.SQLValueFunction);
    refuseSyntaxKind(kindOfNode(node));
  });
}
