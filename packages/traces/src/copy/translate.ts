import { type Copying, remark } from "./copying.ts";
import type { TablePlan } from "./plan.ts";
import { digestOf, type Row, valuesOf, writable } from "./rows.ts";

/** A row of the source, with its references turned into the target's keys. Its own row id is still the source's. */
export interface Arrival {
  readonly row: Row;
  /** Names the row in every import of its database, wherever that has been moved or copied to. */
  readonly origin: string;
  readonly digest: string;
}

/** The columns that hold a row's values. An annotation's project only repeats its trace's. */
export function contentOf({ columns, rowid, reset = [] }: TablePlan): string[] {
  return Array.from(columns).flatMap(([name, { added }]) =>
    name === rowid || added || reset.includes(name) ? [] : name,
  );
}

/**
 * The columns that tell a row from one that another database gave the same row id: its name or else its parents,
 * and when it was made. A row with neither a parent nor a time is known only by all its values.
 */
export function identityOf(plan: TablePlan): string[] {
  const { columns, primaryKey, unique, foreignKeys } = plan;
  const parents = foreignKeys.map((key) => key.column).filter((name) => !columns.get(name)?.nullable);
  const born = columns.has("created_at") ? ["created_at"] : [];
  if (parents.length + born.length === 0) return [...primaryKey, ...contentOf(plan)];
  return [...primaryKey, ...born, ...(plan.rowid ? (unique[0] ?? parents) : [])];
}

/** Names a row in a report. The keys of some tables are digests of secrets, so only names and ids are shown. */
export function labelOf({ name, id }: Row): string | undefined {
  if (name !== undefined) return JSON.stringify(name);
  return id === undefined ? undefined : `id ${id}`;
}

/** Leaves out, with a remark, the rows that are malformed or whose parent is not in the target. */
export function translate(copying: Copying, plan: TablePlan, rows: readonly Row[]): Arrival[] {
  const identity = identityOf(plan);
  const content = contentOf(plan);
  return rows.flatMap((read) => {
    const row = { ...read, ...Object.fromEntries((plan.reset ?? []).map((name) => [name, null])) };
    for (const { column, parent, target } of plan.foreignKeys) {
      if (read[column] == null) continue;
      row[column] = copying.keys.get(target, read[column]) ?? null;
      if (row[column] !== null) continue;
      const optional = plan.columns.get(column)?.nullable;
      remark(
        copying,
        plan.name,
        `${optional ? "unlinked" : "left out"}, since their row of ${parent} was not copied`,
        labelOf(read),
      );
      if (!optional) return [];
    }
    try {
      writable(plan, row);
    } catch {
      remark(copying, plan.name, "left out for a malformed time or JSON value", labelOf(read), true);
      return [];
    }
    return { row, origin: digestOf([plan.name, ...valuesOf(row, identity)]), digest: digestOf(valuesOf(row, content)) };
  });
}
