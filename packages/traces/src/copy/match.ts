import { sql } from "@spangate/store";
import type { Writing } from "../writer/writing.ts";
import type { KeyMap } from "./key-map.ts";
import type { TablePlan } from "./plan.ts";
import { agree, digestOf, findRows, keyOf, type Row, valuesOf } from "./rows.ts";
import { type Arrival, contentOf, identityOf } from "./translate.ts";

/** How a row of the source stands to the target. */
export type Match =
  | { readonly is: "new" }
  /** An earlier import brought it, and it has been deleted here. */
  | { readonly is: "deleted" }
  /** `stored` is the same thing. If `stale`, only the source has changed it. If `diverged`, the target's values stay. */
  | { readonly is: "same" | "stale" | "diverged"; readonly stored: Row }
  /** Another thing has its unique key. */
  | { readonly is: "taken" };

type Matcher = (arrival: Arrival) => Match | undefined;

async function byEarlierImports(writing: Writing, plan: TablePlan, arrivals: readonly Arrival[]): Promise<Matcher> {
  const origins = arrivals.map(({ origin }) => origin);
  const copied = await writing.db
    .selectFrom("copied_rows")
    .selectAll()
    .where(writing.backend.isAnyOf(sql.ref("origin"), origins))
    .execute();
  const keys = copied.map(({ target_key }) => {
    const values: unknown[] = JSON.parse(target_key);
    return Object.fromEntries(plan.primaryKey.map((name, at) => [name, values[at]]));
  });
  const present = await findRows(writing, plan, plan.primaryKey, keys);
  const byOrigin = new Map(copied.map((entry) => [entry.origin, entry]));
  const content = contentOf(plan);
  return ({ row, origin, digest }) => {
    const entry = byOrigin.get(origin);
    if (!entry) return undefined;
    const stored = present.get(entry.target_key)?.[0];
    if (!stored) return { is: "deleted" };
    if (digest === entry.source_digest || agree(plan, row, stored, content)) return { is: "same", stored };
    return { is: digestOf(valuesOf(stored, content)) === entry.target_digest ? "stale" : "diverged", stored };
  };
}

/** For rows that came another way: the target began as the source's backup, or both were sent the same things. */
async function byKeys(
  writing: Writing,
  plan: TablePlan,
  arrivals: readonly Arrival[],
  isClaimed: (stored: Row) => boolean,
): Promise<Matcher> {
  const rows = arrivals.map(({ row }) => row);
  const finders: ((row: Row) => Row | undefined)[] = [];
  for (const key of [plan.primaryKey, ...plan.unique]) {
    const found = await findRows(writing, plan, key, rows);
    finders.push((row) => found.get(keyOf(row, key))?.[0]);
  }
  const identity = identityOf(plan);
  const content = contentOf(plan).filter((name) => name !== "updated_at");
  return ({ row }) => {
    const [found, ...namesakes] = finders.map((find) => find(row));
    const atKey = found && !isClaimed(found) ? found : undefined;
    const namesake = namesakes.find(Boolean);
    if (namesake && (plan.shared || agree(plan, row, namesake, content))) return { is: "same", stored: namesake };
    if (atKey && agree(plan, row, atKey, content)) return { is: "same", stored: atKey };
    // Times to the second are too coarse to say that two numbered rows with different values are one.
    const certain = !plan.rowid || (plan.columns.has("created_at") && !String(row.created_at).endsWith(".000000Z"));
    if (atKey && certain && (!plan.rowid || agree(plan, row, atKey, identity)))
      return { is: "diverged", stored: atKey };
    return namesake && { is: "taken" };
  };
}

export async function matchRows(
  keys: KeyMap,
  writing: Writing,
  plan: TablePlan,
  arrivals: readonly Arrival[],
): Promise<(arrival: Arrival) => Match> {
  const earlier = plan.shared ? () => undefined : await byEarlierImports(writing, plan, arrivals);
  const known = new Map(arrivals.map((arrival) => [arrival, earlier(arrival)]));
  const unknown = arrivals.filter((arrival) => (known.get(arrival)?.is ?? "deleted") === "deleted");
  // Where ids have shifted, the row at this one's id is the copy of an earlier row, however alike they look.
  const { rowid } = plan;
  const claimed = new Set(
    Array.from(known.values(), (match) => rowid && match && "stored" in match && match.stored[rowid]),
  );
  const isClaimed = (row: Row): boolean =>
    rowid !== undefined && (claimed.has(row[rowid]) || keys.get(`${plan.name} shifted`, row[rowid]) !== undefined);
  const keyed = await byKeys(writing, plan, unknown, isClaimed);
  return (arrival) => {
    const match = known.get(arrival);
    return match && match.is !== "deleted" ? match : (keyed(arrival) ?? match ?? { is: "new" });
  };
}
