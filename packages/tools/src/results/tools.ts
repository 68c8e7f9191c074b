import { randomBytes } from "node:crypto";
import { type Caller, defineTool, JsonText, type Limits, seesEveryOwner, ToolError } from "@spangate/core";
import { type Store, time } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";

/** Keeps JSON text for `loadResult`, dropping what has expired and then the oldest past the storage limit. */
export async function keepResult(store: Store, value: string, caller: Caller, limits: Limits): Promise<string> {
  const handle = `r_${randomBytes(9).toString("hex")}`;
  const expires_at = time(new Date(Date.now() + limits.storedResultsMs));
  const bytes = Buffer.byteLength(value);
  await store.withoutDiskWait(async (trx) => {
    const newestFirst = trx.selectFrom("stored_results").select(({ fn }) => [
      "handle",
      "expires_at",
      fn
        .sum<number>("bytes")
        .over((window) => window.orderBy("expires_at", "desc").orderBy("handle"))
        .as("total"),
    ]);
    const stale = trx
      .selectFrom(newestFirst.as("r"))
      .select("handle")
      .where((eb) => eb("expires_at", "<", time()).or("total", ">", limits.storedResultsBytes - bytes));
    await trx.deleteFrom("stored_results").where("handle", "in", stale).execute();
    await trx.insertInto("stored_results").values({ handle, caller_id: caller.id, bytes, expires_at, value }).execute();
  });
  return handle;
}

const loadResult = defineTool({
  name: "loadResult",
  summary: "Get the whole of an earlier run's value that was too large to show.",
  effect: "read",
  projectScoped: true,
  positional: ["handle"],
  input: z.strictObject({ handle: z.string() }),
  output: z.unknown(),
  async run({ handle }, { store, caller }: ToolContext) {
    const row = await store.state
      .selectFrom("stored_results")
      .select("value")
      .where("handle", "=", handle)
      .where("expires_at", ">", time())
      .$if(!seesEveryOwner(caller), (query) => query.where("caller_id", "=", caller.id))
      .executeTakeFirst();
    if (row) return new JsonText(row.value);
    throw new ToolError(
      "not_found",
      `No result has the handle ${handle}, or it has expired (limits.storedResultsMs) or made room for newer ones (limits.storedResultsBytes).`,
      "Run the program that made it again.",
    );
  },
});

export const resultTools = [loadResult];
