import { setTimeout as sleep } from "node:timers/promises";
import { type Caller, ToolError } from "@spangate/core";
import type { RunOutcome } from "@spangate/sandbox";
import { type Store, time } from "@spangate/store";
import { approvalColumns, toApproval } from "./approvals.ts";
import { HEARTBEAT_MS, POLL_MS } from "./held-run.ts";
import type { RunState } from "./runs.ts";

/** How long a resume waits for news. Silence for all of it means that the holder is dead, whatever its clock says. */
const WAIT_MS = 5 * HEARTBEAT_MS;

/** Answers from the database alone, so it works in any process. */
export async function awaitHeldRun(
  { state: db }: Store,
  id: string,
  caller: Caller,
  signal: AbortSignal,
): Promise<RunState> {
  const started = performance.now();
  let firstHeartbeat: string | undefined;
  for (;;) {
    const run = await db
      .selectFrom("held_runs")
      .selectAll()
      .where("id", "=", id)
      .where("caller_id", "=", caller.id)
      .executeTakeFirst();
    if (!run)
      throw new ToolError(
        "not_found",
        `No paused run has the handle ${id}, or its result has expired.`,
        "The table program_runs says how a run ended.",
      );
    if (run.outcome !== null) return { state: "ended", id, outcome: JSON.parse(run.outcome) };
    if (run.status === "lost") return { state: "ended", id, outcome: lostOutcome(run.calls) };

    firstHeartbeat ??= run.heartbeat_at;
    const isOver = performance.now() - started > WAIT_MS;
    if (isOver && run.heartbeat_at === firstHeartbeat) {
      const { numUpdatedRows } = await db
        .updateTable("held_runs")
        .set({ status: "lost" })
        .where("id", "=", id)
        .where("heartbeat_at", "=", time(run.heartbeat_at))
        .executeTakeFirst();
      if (numUpdatedRows > 0n)
        await db
          .updateTable("approvals")
          .set({ status: "expired" })
          .where("status", "=", "pending")
          .where("run_id", "=", id)
          .execute();
      continue;
    }

    const pending = await db
      .selectFrom("approvals")
      .select([...approvalColumns, "announced"])
      .where("status", "=", "pending")
      .where("run_id", "=", id)
      .executeTakeFirst();
    const isNews = pending?.announced === false;
    if (isNews) await db.updateTable("approvals").set({ announced: true }).where("id", "=", pending.id).execute();
    if (isNews || isOver) return { state: "open", id, approval: pending && toApproval(pending) };
    await sleep(POLL_MS);
    if (signal.aborted) throw new ToolError("cancelled", "The wait for the paused run was cancelled.");
  }
}

function lostOutcome(calls: string): RunOutcome {
  const error = {
    code: "unavailable" as const,
    message: "The process that held this run died, so the run did not finish.",
    hint: "Run again only what is left to do.",
  };
  return { ok: false, error, logs: [], notices: [], calls: JSON.parse(calls), durationMs: 0 };
}
