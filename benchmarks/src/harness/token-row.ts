import { demoOptions } from "@spangate/traces";
import { basicQuestions } from "../questions/index.ts";
import { markdownOf } from "./report/markdown.ts";
import { summarise } from "./report/summary.ts";
import { runHarness } from "./run.ts";
import { scriptedDriver } from "./scripted/driver.ts";

/** Scripted figures, not a model's. Tokens are in and out, summed over the eight basic questions. */
export interface TokenRow {
  readonly retrievalTokens: number;
  readonly codeTokens: number;
  readonly ratio: number;
  readonly allRight: boolean;
  readonly markdown: string;
}

/** The speed table's row on tokens, on a project of the demo's size. */
export async function measureTokens({ seed = demoOptions.seed }: { seed?: number } = {}): Promise<TokenRow> {
  const run = await runHarness({
    source: { seed, spans: demoOptions.spans },
    driver: scriptedDriver,
    questions: basicQuestions,
    modes: ["retrieval", "code"],
    repetitions: 1,
    maxTurns: Number.POSITIVE_INFINITY,
  });
  const { retrieval, code } = summarise(run)[0]?.average.byMode ?? {};
  const [retrievalTokens = 0, codeTokens = 0] = [retrieval, code].map((figures) =>
    Math.round((figures?.tokens ?? 0) * basicQuestions.length),
  );
  return {
    retrievalTokens,
    codeTokens,
    ratio: retrievalTokens / codeTokens,
    allRight: run.attempts.every(({ correct }) => correct),
    markdown: markdownOf(run, "brief"),
  };
}
