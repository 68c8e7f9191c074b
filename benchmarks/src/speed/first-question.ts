import assert from "node:assert/strict";
import type { Server } from "../harness/server.ts";
import { basicQuestions } from "../questions/index.ts";
import { type Contender, timed } from "./race.ts";
import { type CachedStore, subject } from "./stores.ts";

const [question] = basicQuestions;
const code = `return (await executeSql(${JSON.stringify(question.phoenixSql(subject, "sqlite"))})).rows;`;

/** Asks how many traces hit a high-impact error, with the article's joins, as a program over MCP. */
export function firstQuestion(server: Server, { answers }: CachedStore): Contender {
  return timed(
    () => server.call("run_program", { code }),
    ({ text }) => assert.equal(text, JSON.stringify(answers[question.id])),
  );
}
