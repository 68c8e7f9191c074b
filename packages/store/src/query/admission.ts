import { type Limits, ToolError } from "@spangate/core";
import { type Running, timeoutError } from "./engine.ts";

export const statementsAtOnce = 24;
/** More than one program may have in flight, and few enough to leave room for other callers. */
const statementsOfOneCaller = 18;

export interface QueryStats {
  readonly running: number;
  readonly queued: number;
  readonly completedTotal: number;
  readonly failedTotal: number;
  readonly secondsTotal: number;
}

export interface Turn {
  /** Whose share of the pool the statement takes. */
  readonly callerId?: string;
  readonly signal?: AbortSignal;
  /** A deadline earlier than `limits.statementTimeoutMs`. */
  readonly timeoutMs?: number;
}

interface Ticket {
  readonly callerId: string | undefined;
  start(): void;
  stop(reason: ToolError): void;
}

/** Gives statements their turns, their deadlines and their cancellation, on either database. */
export class Admission {
  readonly #limits: Limits;
  readonly #queued = new Set<Ticket>();
  readonly #running = new Set<Ticket>();
  readonly #totals = { completedTotal: 0, failedTotal: 0, secondsTotal: 0 };

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  async run(start: () => Running, { callerId, signal, timeoutMs = Infinity }: Turn): Promise<string> {
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    const ticket: Ticket = {
      callerId,
      stop: (reason) => {
        this.#queued.delete(ticket);
        reject(reason);
      },
      start() {
        const { result, stop } = start();
        ticket.stop = stop;
        result.then(resolve, reject);
      },
    };
    const started = performance.now();
    const deadlineMs = Math.min(timeoutMs, this.#limits.statementTimeoutMs);
    const timer = setTimeout(() => ticket.stop(timeoutError(deadlineMs)), deadlineMs);
    const cancel = (): void => ticket.stop(new ToolError("cancelled", "The statement was cancelled."));
    signal?.addEventListener("abort", cancel);
    try {
      if (signal?.aborted) cancel();
      else this.#queued.add(ticket);
      this.#admit();
      const result = await promise;
      this.#totals.completedTotal++;
      return result;
    } catch (error) {
      this.#totals.failedTotal++;
      throw error;
    } finally {
      this.#totals.secondsTotal += (performance.now() - started) / 1000;
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      this.#running.delete(ticket);
      this.#admit();
    }
  }

  stats(): QueryStats {
    return { running: this.#running.size, queued: this.#queued.size, ...this.#totals };
  }

  stopAll(reason: ToolError): void {
    for (const ticket of [...this.#queued, ...this.#running]) ticket.stop(reason);
  }

  #admit(): void {
    for (const ticket of this.#queued) {
      if (this.#running.size === statementsAtOnce) return;
      const own = [...this.#running].filter(({ callerId }) => callerId === ticket.callerId);
      if (own.length === statementsOfOneCaller) continue;
      this.#queued.delete(ticket);
      this.#running.add(ticket);
      ticket.start();
    }
  }
}
