import { randomUUIDv7 } from "node:crypto";
import { type ApprovalRequest, type Caller, type ErrorBody, keepsRights, type Limits, type Log } from "@spangate/core";
import type { CallRecord, RunOutcome } from "@spangate/sandbox";
import type { Store } from "@spangate/store";
import { currentCaller } from "../auth/callers.ts";
import type { Approval } from "./approvals.ts";
import type { Audit } from "./audit.ts";
import { HEARTBEAT_MS, HeldRun } from "./held-run.ts";
import { awaitHeldRun } from "./resume.ts";

export interface EndedRun {
  readonly state: "ended";
  readonly id: string;
  readonly outcome: RunOutcome;
}

/** A run that outlives its request. Its id is the handle that `resume` takes. */
export interface OpenRun {
  readonly state: "open";
  readonly id: string;
  /** What it waits for. Absent when it has its approvals and is still working. */
  readonly approval?: Approval;
}

export type RunState = EndedRun | OpenRun;

/** What a run's work gets from the service that holds it. */
export interface RunControls {
  readonly signal: AbortSignal;
  readonly approve?: (request: ApprovalRequest, signal: AbortSignal) => Promise<void>;
  readonly onWrite: (calls: readonly CallRecord[]) => Promise<void>;
}

export interface RunOrder {
  /** The program, or a direct call written as one, for the audit trail. */
  readonly code: string;
  readonly via: "mcp" | "http" | "cli" | "job";
  readonly caller: Caller;
  /** Cancels the run, until it first pauses. */
  readonly signal: AbortSignal;
  /** False where nobody could resume the run, so that a call needing approval is refused. */
  readonly mayPause: boolean;
  work(controls: RunControls): Promise<RunOutcome>;
}

export interface Runs {
  /** Resolves when the run ends or first pauses. */
  start(order: RunOrder): Promise<RunState>;
  /** Waits a little for a paused run, whichever process holds it. */
  resume(handle: string, caller: Caller, signal: AbortSignal): Promise<RunState>;
  /** Lets running programs finish for a while, then cancels the rest. Paused ones are cancelled at once. */
  close(graceMs: number): Promise<void>;
}

const SHUT_DOWN: ErrorBody = {
  code: "unavailable",
  message: "The server shut down before the run ended.",
  hint: "Check which writes were made, then run it again.",
};

const REVOKED: ErrorBody = {
  code: "forbidden",
  message: "Whoever started this run was revoked, or now has other rights.",
};

export function createRuns(store: Store, audit: Audit, limits: Limits, log: Log): Runs {
  const live = new Map<AbortController, { readonly done: Promise<void>; isPaused(): boolean }>();

  async function endIfRevoked(caller: Caller, controller: AbortController): Promise<void> {
    try {
      if (!keepsRights(caller, await currentCaller(store, caller.id))) controller.abort(REVOKED);
    } catch (error) {
      log.warn({ err: error }, "the rights of a running program's caller could not be checked");
    }
  }

  function start(order: RunOrder): Promise<RunState> {
    const id = randomUUIDv7();
    const startedAt = Date.now();
    const reply = Promise.withResolvers<RunState>();
    const controller = new AbortController();
    const cancel = (): void => controller.abort();
    if (order.signal.aborted) cancel();
    order.signal.addEventListener("abort", cancel);

    const rightsCheck = setInterval(endIfRevoked, HEARTBEAT_MS, order.caller, controller);

    let held: HeldRun | undefined;
    let calls: readonly CallRecord[] = [];
    const announce = (approval: Approval): void => {
      order.signal.removeEventListener("abort", cancel);
      reply.resolve({ state: "open", id, approval });
    };
    const controls: RunControls = {
      signal: controller.signal,
      approve: order.mayPause
        ? (request, signal) => {
            held ??= new HeldRun({ id, caller: order.caller, calls, store, limits, log, announce, cancel });
            return held.approve(request, signal);
          }
        : undefined,
      async onWrite(current) {
        calls = current;
        await held?.recordCalls(current);
      },
    };

    const run = async (): Promise<void> => {
      // Records wait in memory for a moment, but a program that reads them should find the last run there.
      if (/program_(runs|calls)/i.test(order.code)) await audit.flush();
      const worked = await order.work(controls);
      const cause = [SHUT_DOWN, REVOKED].find((reason) => reason === controller.signal.reason);
      const outcome = cause && !worked.ok && worked.error.code === "cancelled" ? { ...worked, error: cause } : worked;
      await audit.record({ id, startedAt, caller: order.caller, via: order.via, code: order.code, outcome });
      await held?.end(outcome);
      reply.resolve({ state: "ended", id, outcome });
    };
    const done = run()
      .catch((error: unknown) => {
        if (held) log.error({ err: error, run: id }, "the result of a paused run could not be stored");
        held?.abandon();
        reply.reject(error);
      })
      .finally(() => {
        order.signal.removeEventListener("abort", cancel);
        clearInterval(rightsCheck);
        live.delete(controller);
      });
    live.set(controller, { done, isPaused: () => held?.isWaiting ?? false });
    return reply.promise;
  }

  return {
    start,
    resume: (handle, caller, signal) => awaitHeldRun(store, handle, caller, signal),
    async close(graceMs) {
      for (const [controller, run] of live) if (run.isPaused()) controller.abort(SHUT_DOWN);
      // It outlives this call, for a request that was still arriving.
      setTimeout(() => {
        for (const controller of live.keys()) controller.abort(SHUT_DOWN);
      }, graceMs).unref();
      await Promise.all(Array.from(live.values(), (run) => run.done));
    },
  };
}
