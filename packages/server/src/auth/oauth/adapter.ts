import { type Store, time } from "@spangate/store";
import { type Adapter, errors } from "oidc-provider";
import { digestOf } from "../secrets.ts";

/** Of the registrations and of the unfinished sign-ins that anyone can make, only this many of the newest are kept. */
export const MOST_ANONYMOUS = 2000;

/** The library's storage for one of its models. A token is its own id, so ids are stored as digests. */
export function storeAdapter({ state: db }: Store, model: string): Adapter {
  const anonymous = model === "Client" || model === "Interaction";
  const record = (id: string): { model: string; digest: string } => ({ model, digest: digestOf(id) });

  async function prune(): Promise<void> {
    await db.deleteFrom("oauth_records").where("expires_at", "<", time()).execute();
    if (!anonymous) return;
    const newestTooMany = db
      .selectFrom("oauth_records")
      .select("id")
      .where((row) => row.and({ model, anonymous }))
      .orderBy("id", "desc")
      .limit(1)
      .offset(MOST_ANONYMOUS);
    await db
      .deleteFrom("oauth_records")
      .where((row) => row.and({ model, anonymous }))
      .where("id", "<=", newestTooMany)
      .execute();
  }

  return {
    async upsert(id, { jti: _, ...payload }, expiresIn) {
      // The browser's one session is Spangate's own. With none of the library's, every authorization asks for consent.
      if (model === "Session") return;
      const values = {
        payload: JSON.stringify(payload),
        grant_id: payload.grantId ?? null,
        user_id: payload.accountId ?? null,
        expires_at: expiresIn ? time(new Date(Date.now() + expiresIn * 1000)) : null,
      };
      await db
        .insertInto("oauth_records")
        .values({ ...record(id), ...values, anonymous })
        .onConflict((row) => row.columns(["model", "digest"]).doUpdateSet(values))
        .execute();
      if (model === "Grant") {
        await db
          .updateTable("oauth_records")
          .set({ anonymous: false })
          .where((row) => row.and({ model: "Client", digest: digestOf(payload.clientId ?? "") }))
          .execute();
      }
      await prune();
    },
    async find(id) {
      const found = await db
        .selectFrom("oauth_records")
        .select(["payload", "consumed"])
        .where((row) => row.and(record(id)))
        .executeTakeFirst();
      return found && { ...JSON.parse(found.payload), jti: id, consumed: found.consumed || undefined };
    },
    // Two replicas can both find a code or refresh token unused. Only one of them gets to use it.
    async consume(id) {
      const { numUpdatedRows } = await db
        .updateTable("oauth_records")
        .set({ consumed: true })
        .where((row) => row.and({ ...record(id), consumed: false }))
        .executeTakeFirst();
      if (numUpdatedRows === 0n) throw new errors.InvalidGrant("already used");
    },
    async destroy(id) {
      await db
        .deleteFrom("oauth_records")
        .where((row) => row.and(record(id)))
        .execute();
    },
    async revokeByGrantId(grant_id) {
      await db
        .deleteFrom("oauth_records")
        .where((row) => row.and({ model, grant_id }))
        .execute();
    },
    findByUid: async () => undefined,
    findByUserCode: async () => undefined,
  };
}
