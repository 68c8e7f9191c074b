import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import type { Caller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { z } from "zod";
import { type Approval, type Decision, decide, showCall } from "../runs/approvals.ts";

export function approvalForm(approval: Approval): ElicitRequestFormParams {
  return {
    mode: "form",
    message: `A program wants to call ${showCall(approval)}\n\nAccept to allow this call, or decline to refuse it.`,
    requestedSchema: {
      type: "object",
      properties: {
        rest_of_run: { type: "boolean", title: `Also allow ${approval.tool} for the rest of this run`, default: false },
      },
    },
  };
}

const answerSchema = z.object({
  action: z.string(),
  content: z.object({ rest_of_run: z.boolean().optional() }).nullish(),
});

/** Anything but a well-formed acceptance refuses the call. */
function decisionOf(answer: unknown): Decision {
  const { data } = answerSchema.safeParse(answer);
  if (data?.action !== "accept") return "denied";
  return data.content?.rest_of_run ? "approved_for_run" : "approved";
}

/** A client is only ever asked about its own calls, so even an admin's cannot answer for another caller. */
export async function takeAnswer(store: Store, id: string, answer: unknown, caller: Caller): Promise<void> {
  await decide(store, id, decisionOf(answer), caller, { ownOnly: true });
}
