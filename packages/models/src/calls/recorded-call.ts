import type { Caller } from "@spangate/core";
import type { Attributes, RawSpan } from "@spangate/traces";
import type { RunningJob } from "../jobs/job.ts";
import { type Budget, type CallRecord, type ModelRequest, sendRequest } from "./request.ts";
import type { CallSpans } from "./spans.ts";

/** Who makes a call. A tool's context is one; so is a running job, in which a finished call is never paid for again. */
export interface CallScope extends Partial<Pick<RunningJob<unknown>, "id" | "step">> {
  readonly caller: Caller;
  readonly signal: AbortSignal;
}

export interface CallServices {
  readonly budget: Budget;
  readonly spans: CallSpans;
}

export interface RecordedRequest<Value> extends ModelRequest<Value> {
  /** The span's name. */
  readonly name: string;
  /** Tells the call apart from the job's others. */
  readonly key: string;
  attributes(value: Value | undefined): Attributes;
}

/** The one way to call a model. A failure is part of the record; only a cancelled scope throws. */
export async function recordedCall<Value>(
  services: CallServices,
  request: RecordedRequest<Value>,
  scope: CallScope,
): Promise<CallRecord<Value>> {
  async function storeSpan(record: CallRecord<Value>): Promise<void> {
    if (record.tries > 0) await services.spans.add(spanOf(request, record, scope));
  }

  async function send(): Promise<CallRecord<Value>> {
    const record = await sendRequest(request, services.budget, scope.signal);
    if (record.error?.code !== "cancelled") return record;
    await storeSpan(record);
    throw scope.signal.reason;
  }

  const record = await (scope.step ? scope.step(request.key, send) : send());
  // Written after the step and again on a replay: the ids are the same, so a crash neither loses nor doubles it.
  await storeSpan(record);
  return record;
}

function spanOf<Value>(request: RecordedRequest<Value>, record: CallRecord<Value>, scope: CallScope): RawSpan {
  const { reply, error } = record;
  const startNs = BigInt(record.startMs) * 1_000_000n;
  return {
    traceId: record.traceId,
    spanId: record.spanId,
    parentId: null,
    name: request.name,
    otelKind: "CLIENT",
    startNs,
    endNs: startNs + BigInt(Math.round(record.latencyMs * 1e6)),
    statusCode: error ? "ERROR" : "OK",
    statusMessage: error?.message ?? "",
    attributes: {
      "llm.provider": request.model.provider.name,
      "llm.model_name": request.model.id,
      "user.id": scope.caller.id,
      "metadata.tries": record.tries,
      ...(scope.id && { "session.id": scope.id }),
      ...(reply && {
        "llm.token_count.prompt": reply.usage.input,
        "llm.token_count.completion": reply.usage.output,
        "llm.token_count.prompt_details.cache_read": reply.usage.cacheRead ?? 0,
        "llm.token_count.prompt_details.cache_write": reply.usage.cacheWrite ?? 0,
        "llm.cost.total": reply.costUsd,
      }),
      ...request.attributes(reply?.value),
    },
    events: [],
    links: [],
    resource: { "service.name": "spangate" },
    scope: { name: "spangate", version: "", attributes: {} },
  };
}
