import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { type ErrorBody, ToolError } from "@spangate/core";
import type { StateDb } from "../jobs/job.ts";
import type { Usage } from "../providers/prices.ts";
import type { Model } from "../providers/registry.ts";
import { explainFailure, type Failure } from "./failure.ts";
import { reserveSpend } from "./spend.ts";

export interface Reply<Value> {
  readonly value: Value;
  readonly usage: Usage;
  /** Why a reply that was paid for is of no use. */
  readonly error?: ErrorBody;
}

export interface ModelRequest<Value> {
  readonly model: Model;
  readonly worstCase: Usage;
  send(signal: AbortSignal): Promise<Reply<Value>>;
}

/** How a call went, as plain JSON. Its times are those of the last try, so that queues and retries are not the model's. */
export interface CallRecord<Value> {
  readonly traceId: string;
  readonly spanId: string;
  /** Requests sent, which is 0 when the spend cap refused the call. */
  readonly tries: number;
  readonly startMs: number;
  readonly latencyMs: number;
  readonly reply?: Reply<Value> & { readonly costUsd: number };
  readonly error?: ErrorBody;
}

export interface Budget {
  readonly db: StateDb;
  readonly capUsd: number;
}

type Try<Value> = Pick<CallRecord<Value>, "startMs" | "latencyMs" | "reply"> & Partial<Failure>;

const FIRST_BACKOFF_MS = 500;
const SETTLING_MS = 5000;

/** Sends a request within the provider's concurrency, retries and timeout, and within the spend cap. */
export function sendRequest<Value>(
  request: ModelRequest<Value>,
  budget: Budget,
  signal: AbortSignal,
): Promise<CallRecord<Value>> {
  const { provider, inTurn } = request.model;
  const ids = { traceId: randomBytes(16).toString("hex"), spanId: randomBytes(8).toString("hex") };
  // A call keeps its place while it backs off, which also slows the others down when the provider asks for that.
  return inTurn(async () => {
    let record: CallRecord<Value> = { ...ids, tries: 0, startMs: Date.now(), latencyMs: 0 };
    try {
      for (let tries = 1; ; tries++) {
        signal.throwIfAborted();
        const { retry, maybeBilled: _, ...outcome } = await tryOnce(request, budget, signal);
        record = { ...ids, tries, ...outcome };
        if (!retry || tries > provider.maxRetries) return record;
        const backoffMs = FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.75 + Math.random() / 2);
        await delay(Math.max(retry.afterMs ?? backoffMs, 0), undefined, { signal });
      }
    } catch (error) {
      if (signal.aborted) return { ...record, error: cancelled.error };
      if (error instanceof ToolError) return { ...record, error: error.toJSON() };
      throw error;
    }
  });
}

const cancelled: Failure = { error: { code: "cancelled", message: "The call was cancelled." }, maybeBilled: true };

async function tryOnce<Value>(request: ModelRequest<Value>, budget: Budget, signal: AbortSignal): Promise<Try<Value>> {
  const { provider, cost } = request.model;
  // Input that a provider writes to its cache may cost more than plain input.
  const worstUsd = Math.max(
    cost(request.worstCase),
    cost({ ...request.worstCase, cacheWrite: request.worstCase.input }),
  );
  const holdMs = provider.timeoutMs + SETTLING_MS;
  const settle = await reserveSpend(budget.db, { usd: worstUsd, capUsd: budget.capUsd, holdMs, signal });

  const timeout = AbortSignal.timeout(provider.timeoutMs);
  const startMs = Date.now();
  const started = performance.now();
  const outcome: Omit<Try<Value>, "startMs" | "latencyMs"> = await request
    .send(AbortSignal.any([signal, timeout]))
    .then(
      ({ error, ...reply }) => ({ error, reply: { ...reply, costUsd: cost(reply.usage) } }),
      (thrown) => {
        if (signal.aborted) return cancelled;
        if (!timeout.aborted) return explainFailure(provider, thrown);
        const message = `${provider.name} gave no answer in ${provider.timeoutMs} ms (providers.${provider.name}.timeoutMs).`;
        return { error: { code: "timeout", message }, maybeBilled: true };
      },
    );
  const latencyMs = Math.round((performance.now() - started) * 10) / 10;
  await settle(outcome.reply?.costUsd ?? (outcome.maybeBilled ? worstUsd : 0));
  return { ...outcome, startMs, latencyMs };
}

/** No tokenizer makes more tokens than there are bytes. The rest covers what a provider puts around each text. */
export function mostTokens(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 16, 0);
}

/** Some servers leave usage out or send zeros, which would make the call look free. */
export function isTokenCount(count: number | undefined): count is number {
  return count !== undefined && Number.isInteger(count) && count > 0 && count < 2 ** 31;
}
