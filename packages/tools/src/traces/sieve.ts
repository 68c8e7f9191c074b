import { setImmediate } from "node:timers/promises";
import type { ToolContext } from "../context.ts";
import { allOf, among, type Condition } from "./conditions.ts";
import { beyondScope, visible } from "./scope.ts";

/** Gives those of some visible rows that pass, in their order. */
export type Sieve = <Row extends { readonly id: number }>(rows: readonly Row[]) => AsyncIterable<Row>;

const targets = {
  spans: { alias: "s", rowsAtOnce: 200 },
  traces: { alias: "t", rowsAtOnce: 25 },
} as const;

/**
 * Tests a condition that reads payloads on a few rows at a time. SQLite runs a statement on the server's own thread and
 * cannot stop it, so one search through gigabytes would hold up every other caller, and outlast its own.
 */
export function sieveOf(context: ToolContext, table: keyof typeof targets, condition: Condition): Sieve {
  const { alias, rowsAtOnce } = targets[table];
  const query = context.store.db.selectFrom(visible(beyondScope(context), table, alias)).select("id");
  return async function* (rows) {
    for (let start = 0; start < rows.length; start += rowsAtOnce) {
      await setImmediate();
      context.signal.throwIfAborted();
      const part = rows.slice(start, start + rowsAtOnce);
      const ids = part.map(({ id }) => id);
      const passed = await query.where(allOf([among(context, `${alias}.id`, ids), condition])).execute();
      const kept = new Set(passed.map(({ id }) => id));
      yield* part.filter(({ id }) => kept.has(id));
    }
  };
}
