import type { ErrorBody } from "@spangate/core";
import type { Generation, Question } from "../calls/generate.ts";
import { formatModelRef, type ModelRef } from "../providers/model-ref.ts";
import { judgeMessages, readVerdict } from "./judge.ts";
import { wordMatch } from "./word-match.ts";

/** What an answer is scored against. With both, the judge scores and is shown the expected output. */
export interface Scoring {
  readonly expected?: string;
  readonly rubric?: { readonly criteria: string; readonly judge: ModelRef };
}

/** Has either `value`, from 0 to 100, or `error`. */
export interface Score {
  readonly value?: number;
  readonly error?: ErrorBody;
  /** `word_match`, or the judge as `provider:model`. */
  readonly scoredBy: string;
  readonly annotatorKind: "CODE" | "LLM";
  readonly explanation?: string;
  readonly costUsd?: number;
}

export async function scoreAnswer(
  { prompt, answer }: { readonly prompt: string; readonly answer: string },
  { expected, rubric }: Scoring,
  ask: (judge: ModelRef, question: Omit<Question, "key">) => Promise<Generation>,
): Promise<Score | undefined> {
  if (!rubric) {
    if (expected === undefined) return undefined;
    return { value: wordMatch(answer, expected), scoredBy: "word_match", annotatorKind: "CODE" };
  }
  const messages = judgeMessages(rubric.criteria, { prompt, answer, reference: expected });
  const { text, error, costUsd } = await ask(rubric.judge, { name: "judge", messages, params: { temperature: 0 } });
  const judged = { scoredBy: formatModelRef(rubric.judge), annotatorKind: "LLM", costUsd } as const;
  if (text === undefined) return { ...judged, error };
  const verdict = readVerdict(text);
  if (verdict) return { ...judged, value: verdict.score, explanation: verdict.explanation };
  return {
    ...judged,
    error: {
      code: "upstream",
      message: `The judge's reply is not JSON with a score from 0 to 100: ${text.slice(0, 200).toWellFormed()}`,
      hint: "Create the rubric with a judge_model that follows instructions better.",
    },
  };
}
