import type { Question, QuestionId, Subject } from "../questions/index.ts";
import type { Call, Toolbox } from "./modes.ts";
import type { ToolReply } from "./server.ts";
import { tokensIn } from "./tokens.ts";

export interface Task {
  readonly question: Question<QuestionId>;
  readonly subject: Subject;
  readonly prompt: string;
  readonly toolbox: Toolbox;
}

export interface Shown extends ToolReply {
  readonly tokens: number;
  /** The share of the result that would have fitted, when it was too large to show. */
  readonly fits?: number;
}

/** One turn's calls, and the result of each. */
export interface Exchange {
  readonly calls: readonly Call[];
  readonly results: readonly Shown[];
}

export interface Usage {
  /** Includes the tokens read from and written to a prompt cache. */
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** One request to the model. With no calls, its text is the answer. */
export interface Turn {
  readonly text: string;
  readonly calls: readonly Call[];
  readonly usage: Usage;
  readonly modelMs: number;
}

export interface Driver {
  /** `scripted`, or the model as `provider:id`. */
  readonly name: string;
  /** Tokens of results that stay in context. The newest turn's always do. */
  readonly keptTokens: number;
  /** USD. */
  cost(usage: Usage): number;
  /** Opens a conversation, and gives the function that takes its next turn. */
  begin(task: Task): (history: readonly Exchange[]) => Promise<Turn>;
}

/** Ends the whole run, where any other error of a driver's ends one attempt. */
export class RunStopped extends Error {}

/** The most that Claude Code shows of one result, and no common client shows much more. */
export const largestPage = { characters: 50_000, tokens: 25_000 };

export const shareThatFits = (text: string, tokens: number): number =>
  Math.min(largestPage.characters / text.length, largestPage.tokens / tokens);

const notice = (text: string, isError: boolean): Shown => ({ text, isError, tokens: tokensIn(text) });

function show(reply: ToolReply): Shown {
  const tokens = tokensIn(reply.text);
  const fits = shareThatFits(reply.text, tokens);
  if (fits >= 1) return { ...reply, tokens };
  return {
    ...notice(`The result is too large to show. Ask for at most ${Math.floor(fits * 100)}% as much.`, true),
    fits,
  };
}

function withoutOldResults(history: readonly Exchange[], keptTokens: number): Exchange[] {
  const dropped = notice("[dropped]", false);
  let tokens = 0;
  return history
    .toReversed()
    .map(({ calls, results }, age) => {
      for (const result of results) tokens += result.tokens;
      return { calls, results: age === 0 || tokens <= keptTokens ? results : results.map(() => dropped) };
    })
    .reverse();
}

export interface Conversation {
  readonly turns: readonly Turn[];
  readonly history: readonly Exchange[];
  /** The time of the model and of the tools. */
  readonly ms: number;
  /** Why it ended with no answer, if it did. */
  readonly failure?: Error;
}

/** The agent loop: a turn, then its calls through MCP, until a turn makes none. */
export async function converse(
  driver: Driver,
  task: Task,
  maxTurns: number,
  signal?: AbortSignal,
): Promise<Conversation> {
  const next = driver.begin(task);
  const turns: Turn[] = [];
  const history: Exchange[] = [];
  let ms = 0;
  try {
    while (turns.length < maxTurns) {
      signal?.throwIfAborted();
      const turn = await next(withoutOldResults(history, driver.keptTokens));
      turns.push(turn);
      ms += turn.modelMs;
      if (turn.calls.length === 0) return { turns, history, ms };
      const started = performance.now();
      const replies = await Promise.all(turn.calls.map(task.toolbox.call));
      ms += performance.now() - started;
      history.push({ calls: turn.calls, results: replies.map(show) });
    }
    return { turns, history, ms, failure: new Error(`No answer in ${maxTurns} turns (--max-turns).`) };
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    return { turns, history, ms, failure: error };
  }
}
