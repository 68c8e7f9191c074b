import { messageOf } from "@spangate/core";
import { formatModelRef, type Model } from "@spangate/models";
import { APICallError, generateText, jsonSchema, type ModelMessage, RetryError, tool, wrapLanguageModel } from "ai";
import { scrub } from "../../../packages/models/src/providers/provider.ts";
import { type Driver, type Exchange, RunStopped } from "./loop.ts";
import { spendCap } from "./spend-cap.ts";

const MOST_OUTPUT_TOKENS = 16_000;

/** Leaves a model with a window of 200,000 tokens room for a turn of large pages. */
const KEPT_TOKENS = 80_000;

const housekeeping = "Old tool results may be dropped from this conversation, so write down running totals as you go.";

/** A reply as the provider gave it, since some need their reasoning or its signature sent back. */
interface Said {
  readonly messages: ModelMessage[];
  readonly callIds: string[];
}

function resultsMessage({ calls, results }: Exchange, { callIds }: Said): ModelMessage {
  return {
    role: "tool",
    content: results.map(({ text, isError }, at) => ({
      type: "tool-result",
      toolCallId: callIds[at] ?? "",
      toolName: calls[at]?.name ?? "",
      output: { type: isError ? "error-text" : "text", value: text },
    })),
  };
}

/** A conversation that outgrows the model is a wrong answer. An outage or a rate limit says nothing of the mode, so it is none. */
function failureOf(model: Model, thrown: unknown, hasGrown: boolean): Error {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  if (error instanceof RunStopped) return error;
  const message = `The provider failed: ${scrub(model.provider, messageOf(error), "error")}`;
  const tooLarge = hasGrown && APICallError.isInstance(error) && (error.statusCode === 400 || error.statusCode === 413);
  return tooLarge ? new Error(message) : new RunStopped(message);
}

/** A real tool-calling agent. It makes no request whose worst case would take the run past `capUsd`. */
export async function modelDriver(model: Model, capUsd: number): Promise<Driver> {
  const languageModel = wrapLanguageModel({ model: await model.languageModel(), middleware: spendCap(model, capUsd) });
  return {
    name: formatModelRef({ provider: model.provider.name, model: model.id }),
    keptTokens: KEPT_TOKENS,
    cost: model.cost,
    begin({ toolbox, prompt }) {
      const instructions = `${toolbox.instructions}\n${housekeeping}`;
      const tools = Object.fromEntries(
        toolbox.tools.map(({ name, description, inputSchema }) => [
          name,
          tool({ description, inputSchema: jsonSchema(inputSchema), strict: false }),
        ]),
      );
      const replies: Said[] = [];
      return async (history) => {
        const messages: ModelMessage[] = [
          { role: "user", content: prompt },
          ...history.flatMap((exchange, at) => {
            const said = replies[at] as Said;
            return [...said.messages, resultsMessage(exchange, said)];
          }),
        ];
        const started = performance.now();
        const result = await generateText({
          model: languageModel,
          instructions,
          messages,
          tools,
          maxOutputTokens: MOST_OUTPUT_TOKENS,
          maxRetries: model.provider.maxRetries,
          abortSignal: AbortSignal.timeout(model.provider.timeoutMs),
          providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
        }).catch((error) => {
          throw failureOf(model, error, history.length > 0);
        });
        const { inputTokens: input = 0, outputTokens: output = 0, inputTokenDetails } = result.usage;
        const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = inputTokenDetails;
        const usage = { input, output, cacheRead, cacheWrite };
        replies.push({
          messages: result.response.messages.filter(({ role }) => role === "assistant"),
          callIds: result.toolCalls.map(({ toolCallId }) => toolCallId),
        });
        const calls = result.toolCalls.map(({ toolName, input }) => ({ name: toolName, input }));
        return { text: result.text, calls, usage, modelMs: performance.now() - started };
      };
    },
  };
}
