import { setTimeout } from "node:timers/promises";
import type { Log } from "@spangate/core";
import { type Store, sql, time } from "@spangate/store";
import { z } from "zod";
import { deleteTracesWhere } from "./writer/delete-traces.ts";

const DAY_MS = 86_400_000;
const SWEEP_EVERY_MS = 600_000;

const days = z.number().positive().max(36_500).nullable();

/** The `retention` section of the config. Null keeps traces for good. */
export const retentionSchema = z.strictObject({
  days: days.default(null).describe("Days for which a trace is kept after it ends"),
  projects: z.record(z.string(), days).default({}).describe("Days by project, in place of the default"),
});

export type RetentionConfig = z.output<typeof retentionSchema>;

async function sweep(store: Store, config: RetentionConfig, log: Log, signal: AbortSignal): Promise<void> {
  for (const { id, name } of await store.db.selectFrom("projects").select(["id", "name"]).execute()) {
    const kept = Object.hasOwn(config.projects, name) ? config.projects[name] : config.days;
    if (!kept) continue;
    signal.throwIfAborted();
    const cutoff = time(new Date(Date.now() - kept * DAY_MS));
    const expired = sql<boolean>`t.project_rowid = ${id} and t.start_time < ${cutoff} and t.end_time < ${cutoff}`;
    const deleted = await deleteTracesWhere(store, expired, signal);
    if (deleted.traces > 0) log.info({ project: name, ...deleted }, "deleted expired traces");
  }
}

/** Deletes expired traces now and every ten minutes. The function that it gives stops it, after the batch in hand. */
export function startRetention(store: Store, config: RetentionConfig, log: Log): () => Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;
  const wanted = [config.days, ...Object.values(config.projects)].some(Boolean);
  if (wanted && store.attached) log.warn({}, "retention is off, because an attached Phoenix database is never changed");

  async function run(): Promise<void> {
    while (!signal.aborted) {
      await sweep(store, config, log, signal).catch((error) => {
        if (!signal.aborted) log.error({ err: error }, "retention failed, and will try again");
      });
      await setTimeout(SWEEP_EVERY_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  const running = wanted && !store.attached ? run() : undefined;
  return async () => {
    stop.abort();
    await running;
  };
}
