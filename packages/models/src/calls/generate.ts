import type { LanguageModelV4GenerateResult, SharedV4Warning } from "@ai-sdk/provider";
import type { ErrorBody } from "@spangate/core";
import type { Attributes } from "@spangate/traces";
import { z } from "zod";
import type { Usage } from "../providers/prices.ts";
import { scrub } from "../providers/provider.ts";
import type { Model } from "../providers/registry.ts";
import { optionsFor } from "../providers/sdk.ts";
import { type CallScope, type CallServices, recordedCall } from "./recorded-call.ts";
import { isTokenCount, mostTokens, type Reply } from "./request.ts";

/** Without a bound on the answer there is no worst case to reserve. */
const DEFAULT_MAX_TOKENS = 4096;

export const paramsSchema = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  max_tokens: z.int().positive().optional().describe(`Default ${DEFAULT_MAX_TOKENS}`),
  seed: z.int().optional(),
  top_p: z.number().min(0).max(1).optional(),
});
export type Params = z.output<typeof paramsSchema>;

export interface Message {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

export interface Question {
  /** The span's name. */
  readonly name: string;
  /** Tells the call apart from the job's others. */
  readonly key: string;
  readonly messages: readonly Message[];
  readonly params?: Params;
  /** The JSON Schema that the answer must follow. */
  readonly responseSchema?: Readonly<Record<string, unknown>>;
}

/** Has either `text` or `error`. A call that never reached the provider has no span. */
export interface Generation {
  readonly text?: string;
  readonly error?: ErrorBody;
  readonly warnings: readonly string[];
  readonly usage?: Usage;
  readonly costUsd?: number;
  readonly span?: {
    readonly traceId: string;
    readonly spanId: string;
    readonly startMs: number;
    readonly latencyMs: number;
  };
}

interface Said {
  readonly text: string;
  readonly finishReason: string;
  readonly warnings: string[];
}

export async function generate(
  services: CallServices,
  model: Model,
  question: Question,
  scope: CallScope,
): Promise<Generation> {
  const { name, key, messages, params = {}, responseSchema } = question;
  const maxTokens = params.max_tokens ?? DEFAULT_MAX_TOKENS;
  const texts = [
    ...messages.map(({ content }) => content),
    ...(responseSchema ? [JSON.stringify(responseSchema)] : []),
  ];
  const worstCase = { input: mostTokens(texts), output: maxTokens };
  const languageModel = await model.languageModel();

  // The provider's own method, since the SDK's `generateText` would retry past the cap and print its warnings.
  const send = async (abortSignal: AbortSignal): Promise<Reply<Said>> => {
    const result = await languageModel.doGenerate({
      prompt: messages.map(({ role, content }) =>
        role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] },
      ),
      maxOutputTokens: maxTokens,
      temperature: params.temperature,
      topP: params.top_p,
      seed: params.seed,
      responseFormat: responseSchema && { type: "json", schema: responseSchema },
      providerOptions: optionsFor(model.provider, model.id),
      abortSignal,
    });
    const read = readResult(model, result, worstCase);
    return { ...read, error: emptyAnswer(model, read.value) };
  };

  const { reply, error, tries, ...span } = await recordedCall<Said>(
    services,
    { model, name, key, worstCase, send, attributes: (said) => attributesOf(question, said) },
    scope,
  );
  return {
    text: error ? undefined : reply?.value.text,
    error,
    warnings: reply?.value.warnings ?? [],
    usage: reply?.usage,
    costUsd: reply?.costUsd,
    span: tries > 0 ? span : undefined,
  };
}

function emptyAnswer(model: Model, { text, finishReason }: Said): ErrorBody | undefined {
  if (text.trim()) return undefined;
  return {
    code: "upstream",
    message: `${model.provider.name} gave an empty answer, which ended with "${finishReason}".`,
    hint: finishReason === "length" ? "Raise params.max_tokens: a model's reasoning counts towards it." : undefined,
  };
}

function readResult(model: Model, result: LanguageModelV4GenerateResult, worstCase: Usage): Reply<Said> {
  const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const finishReason = result.finishReason.unified;
  const warnings = result.warnings.map(describeWarning);
  if (finishReason === "length") warnings.push("The answer was cut at params.max_tokens.");
  if (finishReason === "content-filter") warnings.push("The provider's content filter stopped the answer.");
  const value = { text: scrub(model.provider, text, "answer"), finishReason, warnings };

  const { inputTokens: input, outputTokens: output } = result.usage;
  if (!isTokenCount(input.total) || !(isTokenCount(output.total) || text === "")) {
    warnings.push("The provider did not report its usage, so the tokens and the cost are upper bounds.");
    return { value, usage: { ...worstCase, output: Math.min(worstCase.output, mostTokens([text])) } };
  }
  const count = (tokens: number | undefined, most: number): number =>
    isTokenCount(tokens) ? Math.min(tokens, most) : 0;
  const cacheRead = count(input.cacheRead, input.total);
  // Some OpenAI-compatible servers bill reasoning as output, yet count it only in their total.
  const beyondInput = Number(result.usage.raw?.total_tokens) - input.total;
  return {
    value,
    usage: {
      input: input.total,
      output: Math.max(0, ...[output.total, beyondInput].filter(isTokenCount)),
      cacheRead,
      cacheWrite: count(input.cacheWrite, input.total - cacheRead),
    },
  };
}

function describeWarning(warning: SharedV4Warning): string {
  if ("message" in warning) return warning.message;
  return (
    warning.details ?? `${warning.feature} is ${warning.type === "unsupported" ? "not supported" : "adapted"} here.`
  );
}

function attributesOf({ messages, params = {} }: Question, said: Said | undefined): Attributes {
  const listed = (list: readonly Message[]): Attributes[] => list.map((message) => ({ message: { ...message } }));
  return {
    "openinference.span.kind": "LLM",
    "llm.invocation_parameters": JSON.stringify(params),
    "llm.input_messages": listed(messages),
    "input.value": messages.at(-1)?.content ?? "",
    ...(said && {
      "llm.output_messages": listed([{ role: "assistant", content: said.text }]),
      "llm.finish_reason": said.finishReason,
      "output.value": said.text,
    }),
  };
}
