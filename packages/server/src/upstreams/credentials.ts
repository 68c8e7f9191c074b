import { setTimeout as sleep } from "node:timers/promises";
import type { Credentials } from "@spangate/gateway";
import { type Store, time } from "@spangate/store";

/** Longer than a token request may take. It only runs out when its holder has died. */
const LEASE_MS = 15_000;
const POLL_MS = 50;

/** Logins in the store, so that every process on it shares them. */
export function storedCredentials({ state }: Store): Credentials {
  async function load(key: string): Promise<string | undefined> {
    const row = await state.selectFrom("upstream_logins").select("login").where("key", "=", key).executeTakeFirst();
    return row?.login;
  }

  /** A lease, since a transaction held across a network request would stop SQLite's every other writer. */
  async function lease(key: string): Promise<boolean> {
    const { numUpdatedRows } = await state
      .updateTable("upstream_logins")
      .set({ locked_until: time(new Date(Date.now() + LEASE_MS)) })
      .where("key", "=", key)
      .where((row) => row.or([row("locked_until", "is", null), row("locked_until", "<", time())]))
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n;
  }

  return {
    load,
    async save(key, login) {
      await state
        .insertInto("upstream_logins")
        .values({ key, login })
        .onConflict((row) => row.column("key").doUpdateSet({ login }))
        .execute();
    },
    async remove(key) {
      await state.deleteFrom("upstream_logins").where("key", "=", key).execute();
    },
    async exclusively(key, work) {
      while (!(await lease(key))) {
        if ((await load(key)) === undefined) return work();
        await sleep(POLL_MS);
      }
      try {
        return await work();
      } finally {
        await state.updateTable("upstream_logins").set({ locked_until: null }).where("key", "=", key).execute();
      }
    },
  };
}
