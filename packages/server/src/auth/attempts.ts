import { type Store, time } from "@spangate/store";
import { digestOf } from "./secrets.ts";

export const WINDOW_SECONDS = 15 * 60;

/** How often something may be tried in one window. */
export interface Allowance {
  readonly of: readonly string[];
  readonly most: number;
}

const keyOf = ({ of }: Allowance): string => digestOf(JSON.stringify(of));

/**
 * Counts one attempt against each allowance, for all replicas, or returns false at the first that is used up.
 * List the caller's address first, so that one who is shut out can add no more rows.
 */
export function spendAttempt(store: Store, allowances: readonly Allowance[]): Promise<boolean> {
  return store.withoutDiskWait(async (transaction) => {
    await store.stateBackend.lock(transaction, "auth_attempts");
    await transaction.deleteFrom("auth_attempts").where("expires_at", "<", time()).execute();
    const expires_at = time(new Date(Date.now() + WINDOW_SECONDS * 1000));
    for (const allowance of allowances) {
      const counted = await transaction
        .insertInto("auth_attempts")
        .values({ digest: keyOf(allowance), count: 1, expires_at })
        .onConflict((row) =>
          row
            .column("digest")
            .doUpdateSet((old) => ({ count: old("auth_attempts.count", "+", 1) }))
            .where("auth_attempts.count", "<", allowance.most),
        )
        .returning("count")
        .executeTakeFirst();
      if (!counted) return false;
    }
    return true;
  });
}

/** Attempts are counted before their outcome is known, or many at once would all pass. A good one is given back. */
export function refundAttempt(store: Store, allowances: readonly Allowance[]): Promise<void> {
  return store.withoutDiskWait(async (transaction) => {
    await store.stateBackend.lock(transaction, "auth_attempts");
    await transaction
      .updateTable("auth_attempts")
      .set((old) => ({ count: old("count", "-", 1) }))
      .where("digest", "in", allowances.map(keyOf))
      .execute();
  });
}
