import { sum } from "../../questions/arithmetic.ts";
import type { Exchange, Task, Usage } from "../loop.ts";
import type { Call, Toolbox } from "../modes.ts";
import { tokensIn } from "../tokens.ts";

/** The shortest prefix that the providers cache. */
const LEAST_CACHED = 1024;

interface Part {
  readonly text: string;
  readonly tokens: number;
}

const part = (text: string): Part => ({ text, tokens: tokensIn(text) });
const total = (parts: readonly Part[]): number => sum(parts.map(({ tokens }) => tokens));

export const callsText = (calls: readonly Call[]): string =>
  calls.map(({ name, input }) => name + JSON.stringify(input)).join("");

/** What a client sends of a server with every request. */
export const definitionsText = ({ tools, instructions }: Toolbox): string => JSON.stringify(tools) + instructions;

/** Counts each request of one conversation whole, as a model's API does, with a prompt cache that starts empty. */
export function createMeter({
  toolbox,
  prompt,
}: Task): (history: readonly Exchange[], reply: string, isLast: boolean) => Usage {
  const opening = [part(definitionsText(toolbox)), part(prompt)];
  const calls: Part[] = [];
  let previous: Part[] = [];
  let written = 0;
  return (history, reply, isLast) => {
    const request = [...opening, ...history.flatMap(({ results }, at) => [...calls.slice(at, at + 1), ...results])];
    const changedAt = previous.findIndex(({ text }, at) => text !== request[at]?.text);
    const cacheRead = Math.min(written, total(previous.slice(0, changedAt === -1 ? undefined : changedAt)));
    // The newest results are about to be dropped, so only what stands before them is worth the price of writing.
    const lasting = total(request) - total(history.at(-1)?.results ?? []);
    written = isLast || lasting < LEAST_CACHED ? cacheRead : lasting;
    previous = request;
    const said = part(reply);
    calls.push(said);
    return { input: total(request), output: said.tokens, cacheRead, cacheWrite: written - cacheRead };
  };
}
