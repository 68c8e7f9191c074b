import { type Caller, seesEveryOwner } from "@spangate/core";
import { type Database, type Store, sql } from "@spangate/store";
import type { Selectable, SelectQueryBuilder } from "kysely";

export type RunRow = Selectable<Database["program_runs"]>;
type CallRow = Selectable<Database["program_calls"]>;

const isRunId = (text: string): boolean => /^[\da-f-]{36}$/.test(text);

/** Not read with `executeSql`, which `--no-sql` takes away and which cannot reach these tables beside a Phoenix database. */
function runsOf(store: Store, caller: Caller): SelectQueryBuilder<Database, "program_runs", object> {
  const runs = store.state.selectFrom("program_runs");
  return seesEveryOwner(caller) ? runs : runs.where("caller_id", "=", caller.id);
}

/** Newest first, each with only the start of its code. */
export function listRuns(
  store: Store,
  caller: Caller,
  { before = "", failed, limit }: { before?: string; failed: boolean; limit: number },
): Promise<Omit<RunRow, "caller_id" | "error_message">[]> {
  return runsOf(store, caller)
    .select([
      "id",
      "caller",
      "via",
      "outcome",
      "error_code",
      "start_time",
      "latency_ms",
      "call_count",
      "bytes_fetched",
      "bytes_shown",
    ])
    .select(sql<string>`substr(code, 1, 200)`.as("code"))
    .$if(isRunId(before), (query) => query.where("id", "<", before))
    .$if(failed, (query) => query.where("outcome", "=", "error"))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
}

export async function readRun(
  store: Store,
  caller: Caller,
  id: string,
  { from, limit }: { from: number; limit: number },
): Promise<(RunRow & { calls: CallRow[] }) | undefined> {
  const run = isRunId(id) && (await runsOf(store, caller).selectAll().where("id", "=", id).executeTakeFirst());
  if (!run) return undefined;
  const calls = store.state.selectFrom("program_calls").selectAll().where("run_id", "=", id);
  return { ...run, calls: await calls.where("position", ">=", from).orderBy("position").limit(limit).execute() };
}
