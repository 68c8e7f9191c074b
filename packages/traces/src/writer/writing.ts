import type { Backend, Database, Kysely, Transaction } from "@spangate/store";

/** A database that holds telemetry. */
export interface Destination {
  readonly db: Kysely<Database>;
  readonly backend: Backend;
}

export interface Writing {
  readonly db: Transaction<Database>;
  readonly backend: Backend;
}

/**
 * A transaction that changes telemetry. They take turns across processes under one lock: a batch touches projects,
 * sessions and traces in an order that its data decides, so row locks would deadlock.
 */
export function writing<Result>(
  { db, backend }: Destination,
  change: (writing: Writing) => Promise<Result>,
): Promise<Result> {
  return db.transaction().execute(async (transaction) => {
    await backend.lock(transaction, "telemetry");
    return change({ db: transaction, backend });
  });
}
