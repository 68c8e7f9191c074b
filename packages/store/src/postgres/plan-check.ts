import type { Reach } from "../query/engine.ts";

/** A node of `EXPLAIN (VERBOSE, FORMAT JSON)`. */
export interface PlanNode {
  readonly "Node Type": string;
  readonly "Relation Name"?: string;
  readonly "Function Name"?: string;
  readonly Schema?: string;
  readonly Plans?: readonly PlanNode[];
  readonly [detail: string]: unknown;
}

export interface PlanRules {
  readonly reach: Reach;
  readonly schema: string;
  /** The functions of this server that can see or change anything beyond their arguments. */
  readonly impure: ReadonlySet<string>;
}

export const impureFunctionsSql = "select distinct proname from pg_catalog.pg_proc where provolatile <> 'i'";

/** What the planner writes for syntax such as `AT TIME ZONE` and casts. These are impure only by the time zone. */
const implied = new Set(["timezone", "extract", "date", "time", "timestamp", "timestamptz", "numeric", "overlaps"]);

const refusedNodes = new Set(["ModifyTable", "LockRows", "Foreign Scan", "Table Function Scan"]);

export function planNodes(node: PlanNode): PlanNode[] {
  return [node, ...(node.Plans ?? []).flatMap(planNodes)];
}

/** Text and quoted names are matched whole, so that what they hold is not taken for a call. So is an alias. */
const tokens = /'[^']*'|\bAS\s+(?:\w+|"[^"]*")\s*\(|(?:"([^"]*)"|(\w+))(\s*\()?/gi;

function calledFunctions(sql: string): string[] {
  return [...sql.matchAll(tokens)].flatMap(([, quoted, bare = "", call]) =>
    call ? [quoted ?? bare.toLowerCase()] : [],
  );
}

function expressionsOf({ Plans: _, ...details }: PlanNode): string[] {
  return Object.values(details).flat(3).map(String);
}

/**
 * Why the statement may not run, if so. In its plan every view is expanded and every name resolved.
 * A plan leaves out what stands in LIMIT, VALUES and window frames, so calls are looked for in the text as well.
 */
export function refusalOfPlan(text: string, plan: PlanNode, { reach, schema, impure }: PlanRules): string | undefined {
  const nodes = planNodes(plan);
  const allowed = (name: string): boolean => reach.functions.includes(name) || reach.tableFunctions.includes(name);
  for (const node of nodes) {
    if (refusedNodes.has(node["Node Type"])) return "only SELECT is allowed";
    const table = node["Relation Name"];
    if (table && (node.Schema !== schema || !Object.hasOwn(reach.tables, table))) return `${table} may not be read`;
    const source = node["Function Name"];
    if (source && !allowed(source)) return `${source}() is not allowed`;
  }
  const calls = [text, ...nodes.flatMap(expressionsOf)].flatMap(calledFunctions);
  const call = calls.find((name) => impure.has(name) && !implied.has(name) && !allowed(name));
  return call && `${call}() is not allowed`;
}
