import type { Approval } from "./approvals.ts";
import { writesOf } from "./present.ts";
import type { RunState } from "./runs.ts";

/** How a person decides, for a caller who cannot ask one itself. */
export function howToApprove(approval: Approval): string {
  return `A person decides with \`spangate approvals approve ${approval.id}\` (or \`deny\`), or on the Approvals page.`;
}

/** The body of `POST /api/run` and the output of `run --json`. The value is whole, and is passed on unparsed. */
export function jsonReply(run: RunState): string {
  if (run.state === "open") {
    const error = run.approval
      ? {
          code: "approval_required",
          message: `The run is paused: ${run.approval.tool} needs a person's approval.`,
          hint: `${howToApprove(run.approval)} Then send {"resume": "${run.id}"}.`,
        }
      : {
          code: "still_running",
          message: "The run has its approvals and is still working.",
          hint: `Send {"resume": "${run.id}"} again.`,
        };
    return JSON.stringify({ ok: false, error, resume: run.id, approval: run.approval, logs: [] });
  }
  const { outcome } = run;
  const rest = { logs: outcome.logs, notices: outcome.notices.length > 0 ? outcome.notices : undefined };
  if (outcome.ok) return `{"ok":true,"value":${outcome.json ?? "null"},${JSON.stringify(rest).slice(1)}`;
  const writes = writesOf(outcome.calls);
  return JSON.stringify({ ok: false, error: outcome.error, writes: writes.length > 0 ? writes : undefined, ...rest });
}
