import { type Caller, type Effect, seesEveryOwner } from "@spangate/core";
import { type Store, time } from "@spangate/store";

export interface Approval {
  readonly id: string;
  readonly run_id: string;
  /** The name of the key or user whose program makes the call. */
  readonly caller: string;
  readonly tool: string;
  readonly effect: Effect;
  /** The call's real arguments. */
  readonly input: unknown;
  readonly created_at: string;
}

export type Decision = "approved" | "approved_for_run" | "denied";

export const approvalColumns = ["id", "run_id", "caller", "tool", "effect", "input", "created_at"] as const;

export function toApproval({
  id,
  run_id,
  caller,
  tool,
  effect,
  input,
  created_at,
}: Approval & { readonly input: string }): Approval {
  return { id, run_id, caller, tool, effect, input: JSON.parse(input), created_at };
}

/** The call as a person reads it. Characters that hide or reorder text are spelled out. */
export function showCall({ tool, input }: Approval): string {
  const call = `${tool}(${JSON.stringify(input, null, 2)})`;
  return call.replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** Long enough that clocks which differ between machines do not hide a live run. */
const GONE_AFTER_MS = 30_000;

/** The calls that this person may decide on, oldest first. */
export async function pendingApprovals(store: Store, person: Caller): Promise<Approval[]> {
  const liveRuns = store.state
    .selectFrom("held_runs")
    .select("id")
    .where("status", "=", "open")
    .where("heartbeat_at", ">", time(new Date(Date.now() - GONE_AFTER_MS)));
  const rows = await store.state
    .selectFrom("approvals")
    .select(approvalColumns)
    .where("status", "=", "pending")
    .where("run_id", "in", liveRuns)
    .$if(!seesEveryOwner(person), (query) => query.where("caller_id", "=", person.id))
    .orderBy("created_at")
    .execute();
  return rows.map(toApproval);
}

/** Records a person's answer. The first one stands: false means that no such call is waiting for them. */
export async function decide(
  store: Store,
  id: string,
  decision: Decision,
  person: Caller,
  { ownOnly = !seesEveryOwner(person) } = {},
): Promise<boolean> {
  if (person.role !== "member" && person.role !== "admin") return false;
  const { numUpdatedRows } = await store.state
    .updateTable("approvals")
    .set({ status: decision, decided_by: person.name })
    .where("id", "=", id)
    .where("status", "=", "pending")
    .$if(ownOnly, (query) => query.where("caller_id", "=", person.id))
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}
