import { basicQuestions } from "./basic.ts";
import { harderQuestions } from "./harder.ts";
import type { Row, Subject } from "./question.ts";
import type { Trace } from "./trace.ts";

export { grade } from "./grade.ts";
export type { Question, Row, Subject } from "./question.ts";
export { readGenerated, type Trace } from "./trace.ts";
export { basicQuestions, harderQuestions };

export const questions = [...basicQuestions, ...harderQuestions] as const;
export type QuestionId = (typeof questions)[number]["id"];
export type Answers = Readonly<Record<QuestionId, Row[]>>;

/** For generated traces of the default period, in whose last third one model is slow. */
export const generatedSubject = (project: string): Subject => ({ project, splitAt: "2026-01-15T13:00:00Z" });

export interface AnswerKey {
  add(trace: Trace): void;
  answers(): Answers;
}

/** Works out every exact answer in one pass, keeping no trace. */
export function answerKey(subject: Subject): AnswerKey {
  const tallies = questions.map((question) => [question.id, question.tally(subject)] as const);
  return {
    add(trace) {
      for (const [, tally] of tallies) tally.add(trace);
    },
    answers: () => Object.fromEntries(tallies.map(([id, tally]) => [id, tally.rows()])) as Answers,
  };
}
