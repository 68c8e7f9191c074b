import { type CurrentCaller, insertJob } from "@spangate/models";
import { type Time, time } from "@spangate/store";
import type { EvaluationServices } from "./context.ts";
import { jobFor } from "./run-plan.ts";
import { planOf, type Schedule, suiteOutput } from "./suite-records.ts";

const HOUR_MS = 3_600_000;
const periodsMs = { hourly: HOUR_MS, "4x_daily": 6 * HOUR_MS, daily: 24 * HOUR_MS };

/** The first slot after `now`. Slots are counted from 00:00 UTC, so every replica agrees on them. */
export function nextSlot(schedule: Schedule, now: Date): Time | null {
  if (schedule === "manual") return null;
  const period = periodsMs[schedule];
  return time(new Date((Math.floor(now.getTime() / period) + 1) * period));
}

/**
 * Whoever moves a suite's next slot forward adds its job. Moving it past `now` makes all the missed slots one run.
 * A slot passes with no run while the suite's creator could not start one.
 */
export async function fireDueSuites(
  services: EvaluationServices,
  now: Date,
  currentCaller: CurrentCaller,
): Promise<void> {
  const db = services.store.state;
  const due = await db.selectFrom("benchmark_suites").selectAll().where("next_run_at", "<=", time(now)).execute();
  for (const row of due) {
    const suite = suiteOutput.parse({ ...row, suite_id: row.id });
    const job = jobFor(await planOf(db, suite, "schedule"), services);
    // Jobs that nobody can run would pile up, and all run together once the provider is back.
    if (job.providers?.some((name) => !services.models.providerNames.includes(name))) continue;
    const creator = await currentCaller(row.creator);
    const caller = creator?.projects === null && ["member", "admin"].includes(creator.role) ? creator : undefined;
    await db.transaction().execute(async (transaction) => {
      const { numUpdatedRows } = await transaction
        .updateTable("benchmark_suites")
        .set({ next_run_at: nextSlot(suite.schedule, now), last_run_at: caller && time(now) })
        .where("id", "=", row.id)
        .where("next_run_at", "<=", time(now))
        .executeTakeFirstOrThrow();
      if (caller && numUpdatedRows > 0) await insertJob(transaction, { ...job, caller });
    });
  }
}
