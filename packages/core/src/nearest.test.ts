import { expect, test } from "vitest";
import { nearest } from "./nearest.ts";

const names = ["getPrompt", "renderPrompt", "upsertPrompt", "deletePrompt", "listAgents", "invokeAgent", "executeSql"];

test.each([
  ["createPrompt", "upsertPrompt"],
  ["runAgent", "invokeAgent"],
  ["remove_prompt", "deletePrompt"],
  ["runSQL", "executeSql"],
  ["exectueSql", "executeSql"],
  ["weather", undefined],
])("the name nearest to %s is %s", (guess, meant) => {
  expect(nearest(guess, names)[0]).toBe(meant);
});
