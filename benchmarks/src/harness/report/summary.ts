import { mean } from "../../questions/arithmetic.ts";
import { basicQuestions, harderQuestions } from "../../questions/index.ts";
import type { Mode } from "../modes.ts";
import type { Attempt, Run } from "../run.ts";
import { scriptedDriver } from "../scripted/driver.ts";

const measures = ["turns", "inputTokens", "outputTokens", "usd", "cachedUsd", "seconds"] as const;

/** Means for one question, and counts of attempts. */
export type Figures = Readonly<Record<(typeof measures)[number] | "tokens" | "right" | "attempts", number>>;

export interface Line {
  readonly title: string;
  readonly byMode: Partial<Record<Mode, Figures>>;
}

export interface Section {
  readonly title: string;
  readonly lines: readonly Line[];
  readonly average: Line;
}

/** Each question weighs the same, however often it was asked before a run stopped. */
function figuresOf(attempts: readonly Attempt[]): Figures {
  const byQuestion = [...Map.groupBy(attempts, ({ question }) => question).values()];
  const average = (pick: (attempt: Attempt) => number): number =>
    mean(byQuestion.map((own) => mean(own.map(pick)) ?? 0)) ?? 0;
  return {
    ...(Object.fromEntries(measures.map((name) => [name, average((attempt) => attempt[name])])) as Figures),
    tokens: average(({ inputTokens, outputTokens }) => inputTokens + outputTokens),
    right: attempts.filter(({ correct }) => correct).length,
    attempts: attempts.length,
  };
}

/** Covers the questions that every mode got to, so that the modes are compared on the same ones. */
export function summarise({ attempts, modes }: Run): Section[] {
  const line = (title: string, ids: readonly string[]): Line => ({
    title,
    byMode: Object.fromEntries(
      modes.map((mode) => [
        mode,
        figuresOf(attempts.filter((attempt) => attempt.mode === mode && ids.includes(attempt.question))),
      ]),
    ),
  });
  const sets = [
    ["The basic questions", basicQuestions],
    ["The harder questions", harderQuestions],
  ] as const;
  return sets.flatMap(([title, questions]) => {
    const done = questions.filter(({ id }) =>
      modes.every((mode) => attempts.some((attempt) => attempt.mode === mode && attempt.question === id)),
    );
    if (done.length === 0) return [];
    return {
      title,
      lines: done.map(({ title, id }) => line(title, [id])),
      average: line(
        "Average",
        done.map(({ id }) => id),
      ),
    };
  });
}

/** How many times more retrieval mode takes than code mode. */
export function ratioOf({ byMode: { retrieval, code } }: Line, measure: keyof Figures): number | undefined {
  return retrieval && code?.[measure] ? retrieval[measure] / code[measure] : undefined;
}

export const isScripted = (run: Run): boolean => run.driver === scriptedDriver.name;

/** Goes on every table and chart, since each may be copied by itself. */
export const driverLabel = (run: Run): string => (isScripted(run) ? "scripted, no model" : run.driver);

export const whole = (value: number): string => Math.round(value).toLocaleString("en");

export const times = (ratio: number | undefined): string => (ratio === undefined ? "" : `${ratio.toFixed(1)}x`);
