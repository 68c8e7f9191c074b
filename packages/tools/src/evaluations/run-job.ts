import { type Answer, allFinished, type ModelRef, type RunningJob } from "@spangate/models";
import type { EvaluationServices } from "./context.ts";
import { messagesOf, type RunPlan } from "./run-plan.ts";
import { type ModelResult, readRun, saveRun } from "./run-records.ts";
import { missedThresholds } from "./thresholds.ts";

/** A comparison, an evaluation or a suite's run: every model answers at once, and each answer is scored as it comes. */
export async function runPlan(services: EvaluationServices, job: RunningJob<RunPlan>): Promise<unknown> {
  const { store, models } = services;
  const { kind, prompt, answerers, params, scoring, storeId } = job.input;
  const chunks = storeId
    ? await job.step("chunks", () => services.retrieve({ store_id: storeId, query: prompt }, job))
    : [];
  const passages = chunks.map(({ text }) => text);
  const messages = messagesOf(job.input, passages);
  const results = await allFinished(answerers, async (ref, index) => {
    const answer = await models.answer(ref, { name: kind, key: `model/${index}`, messages, params, scoring }, job);
    return resultOf(ref, answer, job.input);
  });
  job.signal.throwIfAborted();
  await saveRun(store.state, job.id, { plan: job.input, chunks: chunks.map(({ record }) => record), results });
  return readRun(store.state, kind, job.id);
}

function resultOf(ref: ModelRef, answer: Answer, { suite }: RunPlan): ModelResult {
  const { text, error, usage, span, score } = answer;
  const figures = {
    quality_score: score?.value ?? null,
    cost_usd: answer.costUsd ?? null,
    latency_ms: span?.latencyMs ?? null,
  };
  const failures = suite && (error ? ["the model gave no answer"] : missedThresholds(suite.thresholds, figures));
  return {
    ...ref,
    response: text ?? null,
    error: error ?? null,
    warnings: [...answer.warnings],
    input_tokens: usage?.input ?? null,
    output_tokens: usage?.output ?? null,
    ...figures,
    scored_by: score?.scoredBy ?? null,
    annotator_kind: score?.annotatorKind ?? null,
    explanation: score?.explanation ?? null,
    score_error: score?.error ?? null,
    judge_cost_usd: score?.costUsd ?? null,
    passed: failures ? failures.length === 0 : null,
    failures: failures ?? [],
    trace_id: span?.traceId ?? null,
  };
}
