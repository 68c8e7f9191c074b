import type * as Ast from "libpg-query";
import { hasSqlDetails, parseSync } from "libpg-query";
import type { Statement } from "../dialect.ts";
import { contains } from "../nodes.ts";
import { printer } from "../print.ts";
import {
  boundedDescent,
  checkBrackets,
  onlyStatement,
  refuse,
  refuseNonRead,
  refuseSyntax,
  tooDeep,
} from "../refusals.ts";
import type { Compound, Cte, Expr, From, Join, Query, Select } from "../tree.ts";
import { habits } from "./hints.ts";
import { readAll, readExpr, readKeys, readOptional, readWindow } from "./read-expression.ts";
import { itemsOf, kindOfNode, namesOf, onlyKnown, type Reading, refuseSyntaxKind } from "./reading.ts";
import { aliasSpelling, numberParams, tokensOf } from "./tokens.ts";

export function read(written: string, depthLimit: number): Statement {
  const tokens = scan(written);
  checkBrackets(tokens, depthLimit);
  const { sql, paramCount } = numberParams(written, tokens);
  const reading = {
    descend: boundedDescent(depthLimit),
    spellAlias: aliasSpelling(sql === written ? tokens : scan(sql)),
  };
  return { query: readStatement(parseOne(sql, depthLimit), reading), paramCount };
}

export function reread(sql: string): Query {
  return readStatement(parseSync(sql).stmts?.[0]?.stmt, { descend: (step) => step() });
}

function scan(sql: string): Ast.ScanToken[] {
  try {
    return tokensOf(sql);
  } catch {
    // The parser fails on the same text, and says where.
    return [];
  }
}

function parseOne(sql: string, depthLimit: number): Ast.Node | undefined {
  let statements: Ast.RawStmt[];
  try {
    statements = sql.trim() ? (parseSync(sql).stmts ?? []) : [];
  } catch (error) {
    // The parser recurses over a long chain of operators, which has no brackets to count beforehand.
    if (!hasSqlDetails(error) || /stack depth|memory exhausted/.test(error.message)) throw tooDeep(depthLimit);
    const offset = error.sqlDetails?.cursorPosition ?? 0;
    refuseSyntax({ engine: "PostgreSQL", message: error.message, sql, offset, habits });
  }
  return onlyStatement(statements).stmt;
}

export function readStatement(node: Ast.Node | undefined, reading: Reading): Query {
  if (!node || !("SelectStmt" in node)) refuseNonRead(node ? kindOfNode(node) : "nothing");
  const select = node.SelectStmt;
  return reading.descend(() => readQuery(select, reading));
}

function readQuery(node: Ast.SelectStmt, reading: Reading): Query {
  for (const clause of ["intoClause", "lockingClause", "groupDistinct"] as const)
    if (node[clause]) refuseSyntaxKind(clause);
  return {
    ctes: node.withClause?.ctes?.map((cte) => readCte(cte, reading)),
    recursive: node.withClause?.recursive,
    body: readBody(node, reading),
    orderBy: readKeys(node.sortClause, reading),
    limit: readOptional(node.limitCount, reading),
    offset: readOptional(node.limitOffset, reading),
    withTies: node.limitOption === "LIMIT_OPTION_WITH_TIES",
  };
}

function readCte(node: Ast.Node, reading: Reading): Cte {
  const cte = "CommonTableExpr" in node ? node.CommonTableExpr : refuseSyntaxKind(kindOfNode(node));
  const {
    ctename = "",
    aliascolnames,
    ctematerialized,
    ctequery,
  } = onlyKnown(cte, "ctename", "aliascolnames", "ctematerialized", "ctequery");
  const hints = {
    CTEMaterializeDefault: undefined,
    CTEMaterializeAlways: "MATERIALIZED",
    CTEMaterializeNever: "NOT MATERIALIZED",
  } as const;
  return {
    name: ctename,
    columns: aliascolnames && namesOf(aliascolnames),
    materialized: ctematerialized && hints[ctematerialized],
    query: readStatement(ctequery, reading),
  };
}

function readBody(node: Ast.SelectStmt, reading: Reading): Query["body"] {
  if (node.larg) return readCompound(node, reading);
  if (node.valuesLists) return { kind: "values", rows: node.valuesLists.map((row) => readAll(itemsOf(row), reading)) };
  const distinctOn = node.distinctClause?.filter((key) => kindOfNode(key) !== "") ?? [];
  const tables = node.fromClause ?? [];
  return {
    kind: "select",
    distinct: node.distinctClause !== undefined,
    distinctOn: distinctOn.length > 0 ? readAll(distinctOn, reading) : undefined,
    items: (node.targetList ?? []).map((target) => readItem("ResTarget" in target ? target.ResTarget : {}, reading)),
    from: tables.length > 0 ? readTables(tables, reading) : undefined,
    where: readOptional(node.whereClause, reading),
    groupBy: readAll(node.groupClause, reading),
    having: readOptional(node.havingClause, reading),
    windows: (node.windowClause ?? []).flatMap((named) =>
      "WindowDef" in named ? [{ name: named.WindowDef.name ?? "", window: readWindow(named.WindowDef, reading) }] : [],
    ),
  };
}

/** A long run of one set operator is not nesting, although the parser nests it. */
function readCompound(node: Ast.SelectStmt, reading: Reading): Compound {
  const parts = [node.rarg];
  let left = node.larg;
  while (left && left.op === node.op && left.all === node.all) {
    if (left.sortClause || left.limitCount || left.limitOffset || left.withClause || left.lockingClause) break;
    parts.push(left.rarg);
    left = left.larg;
  }
  return {
    kind: "compound",
    op: `${node.op?.replace("SETOP_", "")}${node.all ? " ALL" : ""}`,
    parts: [left, ...parts.reverse()].map((part = {}) =>
      part.larg ? reading.descend(() => readQuery(part, reading)) : readQuery(part, reading),
    ),
  };
}

/** PostgreSQL's own name for a column, or its SQL where that would be `?column?` and it holds no subquery. */
function labelOf(expr: Expr): string {
  if (expr.kind === "call" || expr.kind === "column") return expr.name;
  if (expr.kind === "subquery" && expr.form) return expr.form.toLowerCase();
  if (expr.kind === "subquery" && expr.query.body.kind === "select") {
    const [item] = expr.query.body.items;
    if (item?.kind === "item") return item.alias ?? item.label ?? "";
  }
  if (expr.kind === "cast" || expr.kind === "collate" || expr.kind === "subscript") return labelOf(expr.value);
  if (contains(expr, ({ kind }) => kind === "subquery")) return "?column?";
  return printer("postgres")
    .expr(expr)
    .replaceAll('"', "")
    .replace(/^\((.*)\)$/s, "$1");
}

function readItem({ name, val, location = 0 }: Ast.ResTarget, reading: Reading): Select["items"][number] {
  const fields = val && "ColumnRef" in val ? (val.ColumnRef.fields ?? []) : [];
  if (fields.some((field) => "A_Star" in field)) return { kind: "star", table: namesOf(fields.slice(0, -1)).at(-1) };
  const expr = readExpr(val, reading);
  if (name === undefined) return { kind: "item", expr, label: labelOf(expr) };
  return { kind: "item", expr, alias: reading.spellAlias?.(name, location) ?? name };
}

function readTables(nodes: readonly Ast.Node[], reading: Reading): From {
  const right = readFrom(nodes.at(-1), reading);
  if (nodes.length === 1) return right;
  return { kind: "join", op: ",", left: reading.descend(() => readTables(nodes.slice(0, -1), reading)), right };
}

const aliased = (alias: Ast.Alias | undefined): { alias?: string; columns?: string[] } => ({
  alias: alias?.aliasname,
  columns: alias?.colnames && namesOf(alias.colnames),
});

function readFrom(node: Ast.Node | undefined, reading: Reading): From {
  if (!node) refuse("FROM names no table.");
  if ("RangeVar" in node) {
    const { catalogname, schemaname, relname = "", alias } = node.RangeVar;
    return {
      kind: "table",
      schema: catalogname ? `${catalogname}.${schemaname}` : schemaname,
      name: relname,
      ...aliased(alias),
    };
  }
  if ("RangeSubselect" in node) {
    const { subquery, lateral, alias } = node.RangeSubselect;
    return { kind: "derived", query: readStatement(subquery, reading), lateral, ...aliased(alias) };
  }
  if ("RangeFunction" in node) {
    const { functions, ordinality, alias } = onlyKnown(
      node.RangeFunction,
      "functions",
      "ordinality",
      "alias",
      "lateral",
    );
    const called = readExpr(itemsOf(functions?.[0])[0], reading);
    if (called.kind !== "call" || called.star || called.distinct || called.orderBy) {
      refuse("Only a plain function call can stand in FROM.", "Write (SELECT …) AS name.");
    }
    return { kind: "function", name: called.name, args: called.args, ordinality, ...aliased(alias) };
  }
  if ("JoinExpr" in node) return readJoin(node.JoinExpr, reading);
  refuseSyntaxKind(kindOfNode(node));
}

function readJoin(node: Ast.JoinExpr, reading: Reading): Join {
  const { jointype, isNatural, larg, rarg, usingClause, quals } = onlyKnown(
    node,
    "jointype",
    "isNatural",
    "larg",
    "rarg",
    "usingClause",
    "quals",
  );
  const outer: Partial<Record<Ast.JoinType, Join["op"]>> = {
    JOIN_LEFT: "LEFT JOIN",
    JOIN_RIGHT: "RIGHT JOIN",
    JOIN_FULL: "FULL JOIN",
  };
  return reading.descend(() => ({
    kind: "join",
    op: (jointype && outer[jointype]) ?? (isNatural || usingClause || quals ? "JOIN" : "CROSS JOIN"),
    left: readFrom(larg, reading),
    right: readFrom(rarg, reading),
    natural: isNatural,
    using: usingClause && namesOf(usingClause),
    on: readOptional(quals, reading),
  }));
}
