import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sum } from "../questions/arithmetic.ts";
import { grade, type Question, type QuestionId, type Row } from "../questions/index.ts";
import { type Conversation, converse, type Driver, RunStopped, type Task } from "./loop.ts";
import { type Mode, openToolbox, type Toolbox } from "./modes.ts";
import { loadProject, type Source } from "./projects.ts";
import { promptFor, rowsIn } from "./prompt.ts";
import { definitionsText } from "./scripted/meter.ts";
import { type Server, startServer } from "./server.ts";
import { tokensIn } from "./tokens.ts";

export interface RunOptions {
  readonly source: Source;
  readonly driver: Driver;
  readonly questions: readonly Question<QuestionId>[];
  readonly modes: readonly Mode[];
  readonly repetitions: number;
  readonly maxTurns: number;
  /** Ends the run early, with the attempts so far. */
  readonly signal?: AbortSignal;
  readonly onAttempt?: (attempt: Attempt) => void;
}

/** One question asked once in one mode. */
export interface Attempt {
  readonly question: QuestionId;
  readonly mode: Mode;
  readonly correct: boolean;
  /** What is wrong, if anything is. */
  readonly fault?: string;
  readonly turns: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly usd: number;
  readonly cachedUsd: number;
  readonly seconds: number;
  readonly answer: string;
  readonly calls: readonly { turn: number; name: string; input: unknown; resultTokens: number }[];
}

export interface Run {
  /** `scripted`, or the model as `provider:id`. */
  readonly driver: string;
  readonly data: string;
  readonly modes: readonly Mode[];
  /** Of the tools and instructions that go with every request, by our tokenizer. */
  readonly definitionTokens: Partial<Record<Mode, number>>;
  readonly expected: Partial<Record<QuestionId, readonly Row[]>>;
  /** The questions that this data has no answer to. */
  readonly notAsked: readonly QuestionId[];
  readonly attempts: readonly Attempt[];
  /** Why the run ended early, if it did. The attempt that it cut short is left out. */
  readonly stopped?: string;
}

function attemptOf(
  driver: Driver,
  task: Task,
  expected: readonly Row[],
  { turns, history, ms, failure }: Conversation,
): Attempt {
  const answer = turns.at(-1)?.text ?? "";
  const fault = failure?.message ?? grade(task.question, expected, rowsIn(answer));
  const usages = turns.map(({ usage }) => usage);
  return {
    question: task.question.id,
    mode: task.toolbox.mode,
    correct: fault === undefined,
    fault,
    turns: turns.length,
    inputTokens: sum(usages.map(({ input }) => input)),
    outputTokens: sum(usages.map(({ output }) => output)),
    usd: sum(usages.map((usage) => driver.cost({ ...usage, cacheRead: 0, cacheWrite: 0 }))),
    cachedUsd: sum(usages.map(driver.cost)),
    seconds: ms / 1000,
    answer,
    calls: history.flatMap(({ calls, results }, turn) =>
      calls.map((call, at) => ({ turn: turn + 1, ...call, resultTokens: results[at]?.tokens ?? 0 })),
    ),
  };
}

/** Fills a store of its own, starts the built server on it, and asks each question in each mode. */
export async function runHarness(options: RunOptions): Promise<Run> {
  const { driver, modes } = options;
  await using stack = new AsyncDisposableStack();
  const home = stack.adopt(await mkdtemp(join(tmpdir(), "spangate-harness-")), (path) =>
    rm(path, { recursive: true, force: true }),
  );
  const db = join(home, "spangate.db");
  const { description, subject, answers } = await loadProject(home, db, options.source);

  const servers: Partial<Record<"code" | "direct", Server>> = {};
  const toolboxes: Toolbox[] = [];
  for (const mode of modes) {
    const surface = mode === "code" ? "code" : "direct";
    // Read-only, so that a model can neither change the data nor spend through the server's own model tools.
    servers[surface] ??= stack.use(await startServer(home, ["--db", db, "--read-only", "--mode", surface]));
    toolboxes.push(await openToolbox(mode, servers[surface]));
  }

  const asked = options.questions.filter(({ id }) => answers[id].length > 0);
  const attempts: Attempt[] = [];
  const run: Run = {
    driver: driver.name,
    data: description,
    modes,
    definitionTokens: Object.fromEntries(
      toolboxes.map((toolbox) => [toolbox.mode, tokensIn(definitionsText(toolbox))]),
    ),
    expected: Object.fromEntries(asked.map(({ id }) => [id, answers[id]])),
    notAsked: options.questions.filter((question) => !asked.includes(question)).map(({ id }) => id),
    attempts,
  };
  const round = asked.flatMap((question) =>
    toolboxes.map((toolbox) => ({ question, subject, toolbox, prompt: promptFor(question, subject) })),
  );
  for (let repetition = 0; repetition < options.repetitions; repetition++) {
    for (const task of round) {
      const conversation = await converse(driver, task, options.maxTurns, options.signal);
      if (options.signal?.aborted) return { ...run, stopped: "It was interrupted." };
      if (conversation.failure instanceof RunStopped) return { ...run, stopped: conversation.failure.message };
      const attempt = attemptOf(driver, task, answers[task.question.id], conversation);
      attempts.push(attempt);
      options.onAttempt?.(attempt);
    }
  }
  return run;
}
