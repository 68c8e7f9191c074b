import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ApprovalRequest,
  type Caller,
  keepsRights,
  type Limits,
  type Log,
  ToolError,
  toJsonText,
} from "@spangate/core";
import type { CallRecord, RunOutcome } from "@spangate/sandbox";
import { type Store, time } from "@spangate/store";
import { currentCaller } from "../auth/callers.ts";
import { type Approval, approvalColumns, toApproval } from "./approvals.ts";

export const HEARTBEAT_MS = 1000;
export const POLL_MS = 50;

export interface HeldRunOptions {
  readonly id: string;
  readonly caller: Caller;
  /** The calls made before the first pause. */
  readonly calls: readonly CallRecord[];
  readonly store: Store;
  readonly limits: Limits;
  readonly log: Log;
  /** Hands the first approval to the request that started the run. */
  announce(approval: Approval): void;
  cancel(): void;
}

const writesJson = (calls: readonly CallRecord[]): string =>
  JSON.stringify(calls.filter(({ effect }) => effect && effect !== "read"));

/**
 * A run from its first pause on. Its request has been answered, so all that anyone can learn of it is in the database:
 * what it waits for, which writes it has made, that this process is alive, and in the end its result.
 */
export class HeldRun {
  readonly #options: HeldRunOptions;
  readonly #approvedTools = new Set<string>();
  readonly #heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
  readonly #registered: Promise<unknown>;
  /** A person is asked about one call at a time, so that approving a tool for the run covers those queued behind. */
  #turn: Promise<unknown>;
  #stored: Promise<unknown>;
  #asked = 0;
  isWaiting = false;

  constructor(options: HeldRunOptions) {
    this.#options = options;
    this.#registered = this.#register();
    this.#turn = this.#stored = this.#registered.catch(() => undefined);
  }

  approve(request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    const answered = this.#turn.then(() => this.#ask(request, signal));
    this.#turn = answered.catch(() => undefined);
    return answered;
  }

  /** A write may start only once this has resolved, so that none is unaccounted for if the process dies. */
  async recordCalls(calls: readonly CallRecord[]): Promise<void> {
    const stored = this.#stored.then(() => this.#update({ calls: writesJson(calls) }));
    this.#stored = stored.catch(() => undefined);
    if (!(await stored)) throw new ToolError("cancelled", "The run was given up for lost.");
  }

  async end(outcome: RunOutcome): Promise<void> {
    await Promise.all([this.#turn, this.#stored]);
    await this.#update({ status: "ended", outcome: JSON.stringify(outcome) });
    this.abandon();
  }

  abandon(): void {
    clearInterval(this.#heartbeat);
  }

  async #register(): Promise<void> {
    const { id, caller, calls, store, limits } = this.#options;
    const expired = time(new Date(Date.now() - limits.storedResultsMs));
    await store.state.deleteFrom("held_runs").where("heartbeat_at", "<", expired).execute();
    await store.state
      .insertInto("held_runs")
      .values({ id, caller_id: caller.id, status: "open", heartbeat_at: time(), calls: writesJson(calls) })
      .execute();
  }

  async #update(values: { calls?: string; status?: "ended"; outcome?: string }): Promise<boolean> {
    const { numUpdatedRows } = await this.#options.store.state
      .updateTable("held_runs")
      .set({ ...values, heartbeat_at: time() })
      .where("id", "=", this.#options.id)
      .where("status", "=", "open")
      .executeTakeFirst();
    return numUpdatedRows > 0n;
  }

  /** A run that was reported lost must stop, or it would go on to write what its caller was told it had not. */
  async #beat(): Promise<void> {
    try {
      await this.#registered;
      if (!(await this.#update({}))) this.#options.cancel();
    } catch (error) {
      this.#options.log.warn({ err: error, run: this.#options.id }, "a paused run could not reach the database");
    }
  }

  async #ask({ tool, effect, input }: ApprovalRequest, signal: AbortSignal): Promise<void> {
    if (this.#approvedTools.has(tool)) return;
    const { id: run_id, caller, store, limits, announce } = this.#options;
    await this.#registered;
    signal.throwIfAborted();
    const row = await store.state
      .insertInto("approvals")
      .values({
        id: randomBytes(6).toString("hex"),
        run_id,
        caller_id: caller.id,
        caller: caller.name,
        tool,
        effect,
        input: toJsonText(input ?? {}),
        status: "pending",
        announced: this.#asked++ === 0,
      })
      .returning(approvalColumns)
      .executeTakeFirstOrThrow();
    announce(toApproval(row));

    this.isWaiting = true;
    const status = await this.#answer(row.id, signal).finally(() => {
      this.isWaiting = false;
    });
    signal.throwIfAborted();
    if (!keepsRights(caller, await currentCaller(store, caller.id)))
      throw new ToolError("forbidden", "Whoever started this run was revoked, or now has other rights.");
    if (status === "approved_for_run") this.#approvedTools.add(tool);
    if (status === "denied")
      throw new ToolError("denied", `A person refused this call of ${tool}.`, "Do not try it again unless they ask.");
    if (status === "expired") {
      throw new ToolError(
        "denied",
        `Nobody approved this call of ${tool} within ${limits.approvalTimeoutMs} ms (limits.approvalTimeoutMs).`,
      );
    }
  }

  async #answer(id: string, signal: AbortSignal): Promise<string> {
    const { store, limits } = this.#options;
    const started = performance.now();
    for (;;) {
      const waitedMs = performance.now() - started;
      const isOver = signal.aborted || waitedMs > limits.approvalTimeoutMs;
      try {
        if (isOver)
          await store.state
            .updateTable("approvals")
            .set({ status: "expired" })
            .where("id", "=", id)
            .where("status", "=", "pending")
            .execute();
        const { status } = await store.state
          .selectFrom("approvals")
          .select("status")
          .where("id", "=", id)
          .executeTakeFirstOrThrow();
        if (status !== "pending") return status;
      } catch (error) {
        if (isOver || !(error instanceof ToolError && error.code === "unavailable")) throw error;
      }
      await sleep(waitedMs < 5000 ? POLL_MS : 5 * POLL_MS);
    }
  }
}
