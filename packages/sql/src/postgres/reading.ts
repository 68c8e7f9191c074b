import type { Node } from "libpg-query";
import { type Descend, excerpt, refuse } from "../refusals.ts";
import type { AliasSpelling } from "./tokens.ts";

export interface Reading {
  readonly descend: Descend;
  readonly spellAlias?: AliasSpelling;
}

const spellings: Readonly<Record<string, [what: string, hint: string]>> = {
  intoClause: ["SELECT INTO", "SQL here is read-only. Leave out INTO."],
  lockingClause: ["FOR UPDATE or FOR SHARE", "SQL here is read-only and takes no locks. Leave the clause out."],
  groupDistinct: ["GROUP BY DISTINCT", "List each grouping set once."],
  search_clause: ["SEARCH", "Carry a depth or a path through the recursion, and sort by it."],
  cycle_clause: ["CYCLE", "Write UNION in place of UNION ALL, or carry a depth and bound it."],
  coldeflist: ["A column definition list", "Use jsonb_array_elements(x) AS e, and read e ->> 'key'."],
  is_rowsfrom: ["ROWS FROM", "Join the functions WITH ORDINALITY."],
  alias: ["An alias on a bracketed join", "Write (SELECT … FROM a JOIN b ON …) AS name."],
  func_variadic: ["VARIADIC", "List the arguments."],
  useOp: ["ORDER BY … USING", "Write ASC or DESC."],
  RangeTableSample: ["TABLESAMPLE", "Write WHERE random() < 0.01, or ORDER BY random() LIMIT 100."],
  A_Star: ["table.* inside an expression", "Name a column, as in count(s.id), or write to_jsonb(s)."],
};

export function refuseSyntaxKind(kind: string): never {
  const json: [string, string] = ["SQL/JSON syntax", "Use ->, ->>, jsonb_path_query, jsonb_build_object or jsonb_agg."];
  const [what, hint] =
    spellings[kind] ?? (kind.startsWith("Json") ? json : [`The syntax ${kind}`, "Write a plain SELECT."]);
  refuse(`${what} is not allowed.`, hint);
}

export const kindOfNode = (node: Node): string => Object.keys(node)[0] ?? "";

/** Refuses a node with a part that the reader would drop, and so change the statement's meaning. */
export function onlyKnown<T extends object>(node: T, ...known: (keyof T)[]): T {
  for (const key of Object.keys(node)) {
    if (!/location$|list_(start|end)$/.test(key) && !known.includes(key as keyof T)) refuseSyntaxKind(key);
  }
  return node;
}

export function namesOf(nodes: readonly Node[] | undefined): string[] {
  return (nodes ?? []).map((node) =>
    "String" in node ? (node.String.sval ?? "") : refuseSyntaxKind(kindOfNode(node)),
  );
}

/** The name of a function, operator, type or collation, none of which may come from a schema other than the built-in. */
export function builtInName(nodes: readonly Node[] | undefined): string {
  const names = namesOf(nodes);
  const [name, ...rest] = names[0] === "pg_catalog" && names.length > 1 ? names.slice(1) : names;
  if (name === undefined || rest.length > 0) {
    refuse(
      `${excerpt(names.join("."))} is not allowed.`,
      "Use built-in functions, operators and types, with no schema.",
    );
  }
  return name;
}

export const itemsOf = (node: Node | undefined): Node[] => (node && "List" in node ? (node.List.items ?? []) : []);
