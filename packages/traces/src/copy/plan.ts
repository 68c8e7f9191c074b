import { type SourceDatabase, type Structure, type Table, tables } from "@spangate/store";
import { notCopied, notCopiedFromPhoenix, type Rule, rules } from "./rules.ts";

export type ColumnFacts = Table["columns"][string]["facts"];

/** How one table is copied. */
export interface TablePlan extends Structure, Rule {
  readonly name: string;
  readonly area: string;
  /** The stored columns that both databases have. */
  readonly columns: ReadonlyMap<string, ColumnFacts>;
  /** The key, if it is a row id, which means nothing outside its database. */
  readonly rowid: string | undefined;
  /** The columns that other tables refer to. */
  readonly referenced: readonly string[];
}

/** The declared tables that the source has too. Phoenix's `users` is not ours, for all that it has the name. */
export function commonTables({ kind, columns }: SourceDatabase): [string, Table][] {
  return Object.entries<Table>(tables).filter(
    ([name, { origin }]) =>
      columns.has(name) && (kind === "spangate" || (origin === "phoenix" && !notCopiedFromPhoenix.has(name))),
  );
}

function rowidOf({ columns }: Table, { primaryKey, foreignKeys }: Structure): string | undefined {
  const key = String(primaryKey);
  return columns[key]?.facts.type === "integer" && !foreignKeys.some(({ column }) => column === key) ? key : undefined;
}

/** The tables to copy, each after those that it refers to. */
export function planTables(source: SourceDatabase, structures: ReadonlyMap<string, Structure>): TablePlan[] {
  const wanted = new Map(commonTables(source).filter(([name]) => !Object.hasOwn(notCopied, name)));
  const targets = new Set([...structures.values()].flatMap(({ foreignKeys }) => foreignKeys.map((key) => key.target)));
  const plans: TablePlan[] = [];
  const visit = (name: string): void => {
    const table = wanted.get(name);
    if (!table) return;
    wanted.delete(name);
    const structure = structures.get(name) as Structure;
    for (const { parent } of structure.foreignKeys) visit(parent);
    const present = source.columns.get(name) ?? [];
    const columns = Object.entries(table.columns)
      .filter(([column, { facts }]) => !facts.computed && present.includes(column))
      .map(([column, { facts }]) => [column, facts] as const);
    plans.push({
      ...structure,
      ...rules[name as keyof typeof rules],
      name,
      area: table.area,
      columns: new Map(columns),
      rowid: rowidOf(table, structure),
      referenced: Object.keys(table.columns).filter((column) => targets.has(`${name}.${column}`)),
    });
  };
  // The models go first, or the span writer would make them anew under other ids.
  for (const name of ["generative_models", ...wanted.keys()]) visit(name);
  return plans;
}
