import assert from "node:assert/strict";
import { measureTokens } from "../../harness/token-row.ts";
import type { Group } from "../bench.ts";

export const tokens: Group = async ({ seed }) => {
  const { codeTokens: ours, retrievalTokens: theirs, allRight, markdown } = await measureTokens({ seed });
  assert(allRight, markdown);
  const work = "The eight questions, tokens (scripted, not a model's)";
  return {
    comparisons: [{ work, ours, beside: "retrieval mode", theirs, unit: "tokens", measure: "gain", atLeast: 34 }],
  };
};
