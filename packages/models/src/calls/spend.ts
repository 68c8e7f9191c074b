import { setTimeout as delay } from "node:timers/promises";
import { ToolError } from "@spangate/core";
import { type Time, time } from "@spangate/store";
import type { StateDb } from "../jobs/job.ts";

/** Replaces the reservation with what the request cost. One that is never settled counts in full for its day. */
export type Settle = (usd: number) => Promise<void>;

export interface Reservation {
  readonly usd: number;
  readonly capUsd: number;
  /** The longest that the request can take, and so the longest that others wait for it to be settled. */
  readonly holdMs: number;
  readonly signal: AbortSignal;
}

const WAIT_MS = 50;

/** Whole billionths of a dollar add up and cancel exactly, as fractions do not. */
const nano = (usd: number): number => Math.round(usd * 1e9);
const shown = (nanoUsd: number): string => `${Number((nanoUsd / 1e9).toPrecision(4))} USD`;

/**
 * Sets aside a request's worst case. One conditional update both checks and takes it, so no two processes can spend
 * the same dollar. When only requests in flight stand in the way it waits, since they mostly cost far less than feared.
 */
export async function reserveSpend(db: StateDb, { usd, capUsd, holdMs, signal }: Reservation): Promise<Settle> {
  const amount = nano(usd);
  const room = nano(Math.min(capUsd, 1e6)) - amount;
  if (amount === 0) return async () => {};
  for (;;) {
    const now = time();
    const day = now.iso.slice(0, 10);
    const today = await db.selectFrom("model_spend").selectAll().where("day", "=", day).executeTakeFirst();
    if (!today) {
      await db
        .insertInto("model_spend")
        .values({ day, spent_nano_usd: 0, reserved_nano_usd: 0, reserved_until: now })
        .onConflict((row) => row.column("day").doNothing())
        .execute();
      continue;
    }

    const used = today.spent_nano_usd + today.reserved_nano_usd;
    if (used > room) {
      if (today.spent_nano_usd > room || today.reserved_until < now.iso) {
        throw new ToolError(
          "limit",
          `This call could cost up to ${shown(amount)}, and ${shown(used)} of today's ${capUsd} USD (limits.dailySpendUsd) is used.`,
          "Lower params.max_tokens, raise the limit in the config, or wait until 00:00 UTC.",
        );
      }
      await delay(WAIT_MS, undefined, { signal });
      continue;
    }

    const until = time(new Date(Date.now() + holdMs));
    const { numUpdatedRows } = await db
      .updateTable("model_spend")
      .set((row) => ({
        reserved_nano_usd: row("reserved_nano_usd", "+", amount),
        reserved_until: row
          .case()
          .when("reserved_until", "<", until)
          .then(until)
          .elseRef("reserved_until")
          .end()
          .$castTo<Time>(),
      }))
      .where("day", "=", day)
      .where((row) => row(row("spent_nano_usd", "+", row.ref("reserved_nano_usd")), "<=", room))
      .executeTakeFirstOrThrow();
    if (numUpdatedRows > 0) return (costUsd) => settle(db, day, amount, nano(costUsd));
  }
}

async function settle(db: StateDb, day: string, reserved: number, spent: number): Promise<void> {
  await db
    .updateTable("model_spend")
    .set((row) => ({
      reserved_nano_usd: row("reserved_nano_usd", "-", reserved),
      spent_nano_usd: row("spent_nano_usd", "+", spent),
    }))
    .where("day", "=", day)
    .execute();
}
