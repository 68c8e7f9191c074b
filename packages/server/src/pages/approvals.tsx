import { ToolError } from "@spangate/core";
import { requireApprover } from "../auth/approver.ts";
import { readForm } from "../http/form.ts";
import { type Approval, type Decision, decide, pendingApprovals, showCall } from "../runs/approvals.ts";
import { link, moment } from "./format.ts";
import type { Html } from "./layout.tsx";
import { Badge, Code, Empty, Heading } from "./parts/blocks.tsx";
import type { Page } from "./visit.ts";

const answers: readonly { decision: Decision; label: string; look?: string; done: string }[] = [
  { decision: "approved", label: "Approve", look: "primary", done: "Approved. The run goes on." },
  {
    decision: "approved_for_run",
    label: "Approve this tool for the run",
    done: "Approved. That run will not ask about this tool again.",
  },
  { decision: "denied", label: "Deny", look: "danger", done: "Denied. The program gets an error." },
];

/** The arguments are shown whole, however long: a person approves all of them. */
export function ApprovalCall({ approval }: { approval: Approval }): Html {
  const { tool, effect, caller, created_at } = approval;
  return (
    <div class="approval stack">
      <div class="row">
        <h2>{tool}</h2>
        <Badge tone={effect === "delete" ? "bad" : "warn"}>{effect}</Badge>
        <span class="muted">
          asked by {caller} at {moment(created_at)} UTC
        </span>
      </div>
      <Code text={showCall(approval)} />
    </div>
  );
}

export const approvalsPage: Page = async ({ app, caller, query }) => {
  const pending = await pendingApprovals(app.store, caller);
  const last = answers.find(({ decision }) => decision === query.decided);
  const body = (
    <>
      <Heading title="Approvals" about="Calls that wait for a person. Their programs are paused until you decide.">
        <a class="button" href="/approvals">
          Refresh
        </a>
      </Heading>
      {last && (
        <p class="notice good" role="status">
          {last.done}
        </p>
      )}
      {pending.length === 0 && (
        <Empty title="Nothing is waiting">
          A call appears here when a program deletes something, or uses an upstream tool that is not read-only. The
          config's <code>policy</code> decides which calls ask.
        </Empty>
      )}
      {pending.map((approval) => (
        <form class="card stack" method="post" action={`/approvals/${approval.id}`}>
          <ApprovalCall approval={approval} />
          <div class="row">
            {answers.map(({ decision, label, look }) => (
              <button type="submit" name="decision" value={decision} class={look}>
                {label}
              </button>
            ))}
          </div>
        </form>
      ))}
    </>
  );
  return { title: "Approvals", body };
};

export const decisionPage: Page = async ({ app, c, caller }) => {
  requireApprover(c);
  const form = await readForm(c);
  const answer = answers.find(({ decision }) => decision === form.decision);
  if (!answer)
    throw new ToolError("invalid_input", "The form holds no decision.", "Use a button on the Approvals page.");
  const id = c.req.param("id") ?? "";
  if (id.includes("\0") || !(await decide(app.store, id, answer.decision, caller))) {
    throw new ToolError(
      "not_found",
      "That call is no longer waiting.",
      "It has been decided already, or its run has ended.",
    );
  }
  return c.redirect(link("/approvals", { decided: answer.decision }), 303);
};
