import type { Effect } from "@spangate/core";
import { column, type Tables } from "../table.ts";

const { integer, real, text, boolean, time, now } = column;

const audit = { area: "audit", origin: "state", ownerColumn: "caller_id" } as const;

export const programsTables = {
  program_runs: {
    ...audit,
    note: "Each program, or direct tool call, that has ended.",
    columns: {
      id: text("sorts by time"),
      caller_id: text(),
      caller: text("the key's or user's name"),
      via: text<"mcp" | "http" | "cli" | "job">("mcp, http, cli or job"),
      code: text(),
      outcome: text<"ok" | "error">("ok or error"),
      error_code: text().nullable(),
      error_message: text().nullable(),
      start_time: time(),
      latency_ms: real(),
      call_count: integer(),
      bytes_fetched: integer("what its calls returned to the program"),
      bytes_shown: integer("what the caller was sent").nullable(),
    },
  },
  program_calls: {
    ...audit,
    note: "The calls of a run: all that could change something, and the reads among its first 1,000.",
    columns: {
      run_id: text("program_runs.id"),
      position: integer("from 0, in the order of calling"),
      caller_id: text(),
      tool: text(),
      effect: text<Effect>("read, write, spend, delete or external").nullable(),
      input: text("the start of the input's JSON"),
      outcome: text("done, failed, not_started or unknown"),
      error_code: text().nullable(),
      start_time: time(),
      latency_ms: real(),
      bytes_fetched: integer(),
    },
  },
  approvals: {
    ...audit,
    note: "Calls that a person was asked about.",
    columns: {
      id: text(),
      run_id: text("program_runs.id"),
      caller_id: text(),
      caller: text(),
      tool: text(),
      effect: text<Effect>(),
      input: text("JSON"),
      status: text<"pending" | "approved" | "approved_for_run" | "denied" | "expired">(
        "pending, approved, approved_for_run, denied or expired",
      ),
      announced: boolean().hidden(),
      decided_by: text().nullable(),
      created_at: now(),
    },
  },
  stored_results: {
    ...audit,
    hidden: true,
    note: "Values that were too large to show, for loadResult.",
    columns: { handle: text(), caller_id: text(), bytes: integer(), expires_at: time(), value: text() },
  },
  held_runs: {
    ...audit,
    hidden: true,
    note: "Runs that paused for approval, so that any process can answer a resume.",
    columns: {
      id: text(),
      caller_id: text(),
      status: text<"open" | "ended" | "lost">(),
      heartbeat_at: time(),
      calls: text(),
      outcome: text().nullable(),
    },
  },
} satisfies Tables;
