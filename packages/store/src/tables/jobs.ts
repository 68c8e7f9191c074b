import type { Caller, ErrorBody } from "@spangate/core";
import { column, type Tables } from "../table.ts";

const { integer, real, text, time, json } = column;

export const jobsTables = {
  jobs: {
    area: "jobs",
    note: "Background work, such as a comparison. Each caller sees its own.",
    origin: "state",
    ownerColumn: "owner_id",
    columns: {
      id: text(),
      kind: text(),
      status: text<"pending" | "running" | "complete" | "failed" | "cancelled">(
        "pending, running, complete, failed or cancelled",
      ),
      input: json(),
      result: json().nullable(),
      error: json<ErrorBody>("{code, message, hint}").nullable(),
      owner_id: text(),
      caller: json<Caller>().hidden(),
      made_by: text().nullable().hidden(),
      runner: text().nullable().hidden(),
      lease_until: time().nullable().hidden(),
      crashes: integer("times that it was taken over from a process that died"),
      created_at: time(),
      started_at: time().nullable(),
      finished_at: time().nullable(),
    },
  },
  job_providers: {
    area: "jobs",
    note: "The providers that a process must have to take a job.",
    origin: "state",
    hidden: true,
    columns: { job_id: text(), provider: text() },
  },
  job_steps: {
    area: "jobs",
    note: "The finished steps of an unfinished job, which a resumed job does not repeat.",
    origin: "state",
    hidden: true,
    columns: { job_id: text(), key: text(), value: json() },
  },
  model_spend: {
    area: "jobs",
    note: "What Spangate's own model calls count towards the daily spend cap.",
    origin: "state",
    columns: {
      day: text("UTC, as 2026-01-15"),
      spent_usd: real().computed(() => "cast(t.spent_nano_usd as double precision) / 1e9"),
      reserved_usd: real("worst case of calls in flight, or lost in a crash").computed(
        () => "cast(t.reserved_nano_usd as double precision) / 1e9",
      ),
      spent_nano_usd: integer().hidden(),
      reserved_nano_usd: integer().hidden(),
      reserved_until: time().hidden(),
    },
  },
} satisfies Tables;
