import type { Dialect } from "./catalog.ts";
import type { Call, Expr, From, Operator, Query, Select, SortKey, TableRead, Window } from "./tree.ts";

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export function quoteText(dialect: Dialect, value: string): string {
  const quoted = `'${value.replaceAll("'", "''")}'`;
  // An E string reads the same whatever the server's standard_conforming_strings.
  return dialect === "postgres" && value.includes("\\") ? `E${quoted.replaceAll("\\", "\\\\")}` : quoted;
}

/** PostgreSQL's grammar has these, and its catalog does not. */
const keywordCalls = new Set(["coalesce", "nullif", "greatest", "least", "grouping"]);

const spellings = {
  sqlite: { param: "?", routine: (name: string) => name, part: (sql: string) => sql },
  postgres: {
    param: "$",
    // Quoted, a name such as extract or interval takes plain arguments in place of its own grammar.
    routine: (name: string) => (keywordCalls.has(name) ? name : quoteName(name)),
    part: (sql: string) => `(${sql})`,
  },
};

export interface Printer {
  query(query: Query): string;
  expr(expr: Expr): string;
}

const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" ");

const names = (list: readonly string[] | undefined): string => (list ? `(${list.map(quoteName).join(", ")})` : "");

/** Brackets every operation, so that no rule of precedence is relied on. Without `tableText`, a table is its name. */
export function printer(dialect: Dialect, tableText?: (read: TableRead) => string): Printer {
  const spelling = spellings[dialect];
  const list = (exprs: readonly Expr[]): string => exprs.map(expr).join(", ");

  function expr(node: Expr): string {
    switch (node.kind) {
      case "literal":
        return node.text.startsWith("-") ? `(${node.text})` : node.text;
      case "string":
        return quoteText(dialect, node.value);
      case "param":
        return `${spelling.param}${node.index + 1}`;
      case "column":
        return node.table === undefined ? quoteName(node.name) : `${quoteName(node.table)}.${quoteName(node.name)}`;
      case "operator":
        return `(${operation(node)})`;
      case "call":
        return call(node);
      case "case": {
        const results = node.results.map(expr);
        const arms = node.tests.map((test, index) => `WHEN ${expr(test)} THEN ${results[index]}`).join(" ");
        const otherwise = results[node.tests.length];
        return words("CASE", node.base && expr(node.base), arms, otherwise && `ELSE ${otherwise}`, "END");
      }
      case "cast": {
        const size = node.size ? `(${node.size.join(", ")})` : "";
        return `CAST(${expr(node.value)} AS ${spelling.routine(node.to)}${size}${node.array ? "[]" : ""})`;
      }
      case "collate":
        return `(${expr(node.value)} COLLATE ${quoteName(node.collation)})`;
      case "list":
        return node.form === "ARRAY" ? `ARRAY[${list(node.args)}]` : `${node.form}(${list(node.args)})`;
      case "subscript": {
        const bounds = [node.lower, node.upper].map((bound) => (bound ? expr(bound) : ""));
        const value = node.value.kind === "subscript" ? expr(node.value) : `(${expr(node.value)})`;
        return `${value}[${bounds.join(node.slice ? ":" : "")}]`;
      }
      case "subquery":
        return node.form ? `(${node.form}(${query(node.query)}))` : `(${query(node.query)})`;
    }
  }

  function operation({ op, args, quantifier }: Operator): string {
    const operands = args.map(expr);
    const [first, second, third] = operands;
    if (second === undefined) return `${op} ${first}`;
    if (quantifier) return `${first} ${op} ${quantifier} (${second})`;
    if (third === undefined || op === "AND" || op === "OR") return operands.join(` ${op} `);
    return `${first} ${op} ${second} ${op.includes("BETWEEN") ? "AND" : "ESCAPE"} ${third}`;
  }

  function call(node: Call): string {
    const order = orderBy(node.orderBy ?? []);
    const inside = words(node.distinct && "DISTINCT", node.star ? "*" : list(node.args), !node.withinGroup && order);
    return words(
      `${spelling.routine(node.name)}(${inside})`,
      node.withinGroup && `WITHIN GROUP (${order})`,
      node.filter && `FILTER (WHERE ${expr(node.filter)})`,
      node.over !== undefined && `OVER ${typeof node.over === "string" ? quoteName(node.over) : window(node.over)}`,
    );
  }

  function orderBy(keys: readonly SortKey[]): string {
    const terms = keys.map((key) => words(expr(key.expr), key.descending && "DESC", key.nulls && `NULLS ${key.nulls}`));
    return terms.length > 0 ? `ORDER BY ${terms.join(", ")}` : "";
  }

  function window({ base, partitionBy, orderBy: keys, frame }: Window): string {
    const bounds = frame?.bounds.map(({ offset, edge }) => words(offset && expr(offset), edge));
    return `(${words(
      base !== undefined && quoteName(base),
      partitionBy.length > 0 && `PARTITION BY ${list(partitionBy)}`,
      orderBy(keys),
      frame && `${frame.unit} BETWEEN ${bounds?.join(" AND ")}`,
      frame?.exclude && `EXCLUDE ${frame.exclude}`,
    )})`;
  }

  function from(node: From): string {
    if (node.kind === "join") {
      const right = node.right.kind === "join" ? `(${from(node.right)})` : from(node.right);
      return words(from(node.left), node.op, right, node.on && `ON ${expr(node.on)}`);
    }
    const alias = node.alias !== undefined && `AS ${quoteName(node.alias)}${names(node.columns)}`;
    if (node.kind === "table")
      return words(node.read && tableText ? tableText(node.read) : quoteName(node.name), alias);
    if (node.kind === "derived") return words(node.lateral && "LATERAL", `(${query(node.query)})`, alias);
    return words(`${spelling.routine(node.name)}(${list(node.args)})`, node.ordinality && "WITH ORDINALITY", alias);
  }

  function select(node: Select): string {
    const items = node.items.map((item) =>
      item.kind === "star" ? "*" : words(expr(item.expr), item.alias !== undefined && `AS ${quoteName(item.alias)}`),
    );
    const windows = node.windows.map((named) => `${quoteName(named.name)} AS ${window(named.window)}`);
    return words(
      "SELECT",
      node.distinct && "DISTINCT",
      node.distinctOn && `ON (${list(node.distinctOn)})`,
      items.join(", "),
      node.from && `FROM ${from(node.from)}`,
      node.where && `WHERE ${expr(node.where)}`,
      node.groupBy.length > 0 && `GROUP BY ${list(node.groupBy)}`,
      node.having && `HAVING ${expr(node.having)}`,
      windows.length > 0 && `WINDOW ${windows.join(", ")}`,
    );
  }

  function body(node: Query["body"]): string {
    if (node.kind === "select") return select(node);
    if (node.kind === "values") return `VALUES ${node.rows.map((row) => `(${list(row)})`).join(", ")}`;
    return node.parts.map((part) => spelling.part(query(part))).join(` ${node.op} `);
  }

  function query(node: Query): string {
    const ctes = node.ctes?.map((cte) =>
      words(`${quoteName(cte.name)}${names(cte.columns)}`, "AS", cte.materialized, `(${query(cte.query)})`),
    );
    return words(
      ctes && words("WITH", node.recursive && "RECURSIVE", ctes.join(", ")),
      body(node.body),
      orderBy(node.orderBy),
      node.limit && (node.withTies ? `FETCH FIRST (${expr(node.limit)}) ROWS WITH TIES` : `LIMIT ${expr(node.limit)}`),
      node.offset && `OFFSET ${expr(node.offset)}`,
    );
  }

  return { query, expr };
}
