import { type ErrorBody, ToolError } from "@spangate/core";
import { type Answer, allFinished, type ModelRef, type Params, type RunningJob, type Scoring } from "@spangate/models";
import { experimentExamples } from "../experiments/read.ts";
import { logRuns, type NewRun } from "../experiments/write.ts";
import { globalId } from "../global-id.ts";
import type { Renderable } from "../prompts/template.ts";
import type { JsonObject } from "../records/storable.ts";
import type { EvaluationServices } from "./context.ts";
import { renderText } from "./stored-prompts.ts";

export interface ExperimentPlan {
  readonly prompt: Renderable;
  readonly params: Params;
  readonly responseSchema?: JsonObject;
  readonly rubric?: Scoring["rubric"];
  readonly expectedKey?: string;
  readonly repetitions: number;
  /** One for each model, all pinned to the same examples. */
  readonly experiments: readonly (ModelRef & { readonly id: number })[];
}

/** Few enough that a long experiment does not fill a provider's queue ahead of other jobs. */
const RUNS_AT_ONCE = 16;

export function expectedText(output: JsonObject, key: string | undefined): string | undefined {
  const values = Object.values(output);
  if (values.length === 0) return undefined;
  if (key !== undefined && !Object.hasOwn(output, key)) {
    throw new ToolError(
      "invalid_input",
      `Its output has no "${key}" (expected_key), only ${Object.keys(output).join(", ")}.`,
    );
  }
  const expected = key !== undefined ? output[key] : values.length === 1 ? values[0] : output;
  return typeof expected === "string" ? expected : JSON.stringify(expected);
}

export async function runExperimentPlan(
  services: EvaluationServices,
  job: RunningJob<ExperimentPlan>,
): Promise<unknown> {
  const { prompt, params, responseSchema, rubric, expectedKey, repetitions, experiments } = job.input;
  const db = services.store.writable();
  const summaries = await allFinished(experiments, async ({ id, ...ref }) => {
    const runs = (await experimentExamples(db, id)).flatMap((example) =>
      Array.from({ length: repetitions }, (_, index) => ({ example, repetition_number: index + 1 })),
    );
    const answers = await allFinished(
      runs,
      async ({ example, repetition_number }) => {
        const key = `${id}/${example.id}/${repetition_number}`;
        const messages = renderText(prompt, example.input);
        const scoring = { expected: expectedText(example.output, expectedKey), rubric };
        const question = { name: "experiment", key, messages, params, responseSchema, scoring };
        const answer = await services.models.answer(ref, question, job);
        await logRuns(db, id, [{ example_id: example.id, repetition_number, ...runOf(answer) }], { onRepeat: "keep" });
        return { ...answer, text: undefined };
      },
      RUNS_AT_ONCE,
    );
    return { experiment_id: globalId("Experiment", id), ...ref, ...summarise(answers) };
  });
  return { experiments: summaries };
}

const inWords = (error: ErrorBody | undefined): string | undefined =>
  error && `${error.message} ${error.hint ?? ""}`.trim();

function runOf({ text, error, usage, span, score }: Answer): Omit<NewRun, "example_id" | "repetition_number"> {
  return {
    output: text,
    error: inWords(error),
    start_time: span && new Date(span.startMs).toISOString(),
    latency_ms: span?.latencyMs,
    trace_id: span?.traceId,
    prompt_token_count: usage?.input,
    completion_token_count: usage?.output,
    annotations: score && [
      {
        name: "quality_score",
        score: score.value,
        explanation: score.explanation,
        error: inWords(score.error),
        annotator_kind: score.annotatorKind,
        metadata: { scored_by: score.scoredBy },
      },
    ],
  };
}

function summarise(answers: readonly Answer[]): JsonObject {
  const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
  const scores = answers.flatMap(({ score }) => score?.value ?? []);
  const errors = answers.flatMap(({ error, score }) => error ?? score?.error ?? []);
  return {
    run_count: answers.length,
    scored_count: scores.length,
    error_count: errors.length,
    first_error: errors[0] ?? null,
    warnings: [...new Set(answers.flatMap(({ warnings }) => warnings))],
    mean_quality_score: scores.length > 0 ? Math.round((sum(scores) / scores.length) * 100) / 100 : null,
    total_cost_usd: Number(
      sum(answers.map(({ costUsd = 0, score }) => costUsd + (score?.costUsd ?? 0))).toPrecision(12),
    ),
  };
}
