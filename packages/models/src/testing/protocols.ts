import { z } from "zod";

export interface ToolCall {
  readonly name: string;
  readonly input: unknown;
}

export interface Turn {
  /** `system`, `user`, `assistant` or `tool`. */
  readonly role: string;
  readonly text: string;
}

export interface Completion {
  readonly model: string;
  readonly text: string;
  readonly toolCalls: readonly (ToolCall & { readonly id: string })[];
  readonly truncated: boolean;
  readonly usage: { readonly input: number; readonly output: number } | undefined;
}

/** One wire format: how to read its request, and how to write its answer. */
export interface Protocol {
  readonly name: "chat" | "responses" | "anthropic" | "google" | "embeddings";
  readonly path: RegExp;
  read(body: unknown): Turn[];
  write(completion: Completion, vectors: number[][]): unknown;
}

/** The text in a message's content, however its protocol nests it. */
function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).join("");
  if (typeof content !== "object" || content === null) return "";
  const part: Record<string, unknown> = { ...content };
  return textOf(part.text ?? part.content ?? part.parts ?? part.output ?? part.functionResponse ?? part.response);
}

const messages = z.array(z.looseObject({ role: z.string().default("tool") }));

function turns(list: unknown, system?: unknown): Turn[] {
  const roles: Record<string, string> = { model: "assistant", developer: "system" };
  const all = messages.parse(list).map((message) => ({
    role: /"type":"tool_result"|"functionResponse":/.test(JSON.stringify(message))
      ? "tool"
      : (roles[message.role] ?? message.role),
    text: textOf(message),
  }));
  return system ? [{ role: "system", text: textOf(system) }, ...all] : all;
}

const field = (body: unknown, name: string): unknown => z.looseObject({}).parse(body)[name];

const inputs = (texts: unknown): Turn[] => [texts].flat().map((text) => ({ role: "user", text: textOf(text) }));

export const protocols: readonly Protocol[] = [
  {
    name: "chat",
    path: /^\/v1\/chat\/completions$/,
    read: (body) => turns(field(body, "messages")),
    write: ({ model, text, toolCalls, truncated, usage }) => ({
      id: "chatcmpl-1",
      object: "chat.completion",
      created: 1,
      model,
      choices: [
        {
          index: 0,
          message: {
            role: "assistant",
            content: text,
            tool_calls: toolCalls.map(({ id, name, input }) => ({
              id,
              type: "function",
              function: { name, arguments: JSON.stringify(input) },
            })),
          },
          finish_reason: truncated ? "length" : toolCalls.length > 0 ? "tool_calls" : "stop",
        },
      ],
      usage: usage && {
        prompt_tokens: usage.input,
        completion_tokens: usage.output,
        total_tokens: usage.input + usage.output,
      },
    }),
  },
  {
    name: "responses",
    path: /^\/v1\/responses$/,
    read: (body) => turns(field(body, "input"), field(body, "instructions")),
    write: ({ model, text, toolCalls, truncated, usage }) => ({
      id: "resp_1",
      object: "response",
      created_at: 1,
      model,
      status: truncated ? "incomplete" : "completed",
      incomplete_details: truncated ? { reason: "max_output_tokens" } : null,
      output: [
        {
          type: "message",
          id: "msg_1",
          role: "assistant",
          status: "completed",
          content: [{ type: "output_text", text, annotations: [] }],
        },
        ...toolCalls.map(({ id, name, input }) => ({
          type: "function_call",
          id,
          call_id: id,
          name,
          arguments: JSON.stringify(input),
          status: "completed",
        })),
      ],
      usage: usage && { input_tokens: usage.input, output_tokens: usage.output },
    }),
  },
  {
    name: "anthropic",
    path: /^\/v1\/messages$/,
    read: (body) => turns(field(body, "messages"), field(body, "system")),
    write: ({ model, text, toolCalls, truncated, usage }) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      model,
      content: [{ type: "text", text }, ...toolCalls.map((call) => ({ type: "tool_use", ...call }))],
      stop_reason: truncated ? "max_tokens" : toolCalls.length > 0 ? "tool_use" : "end_turn",
      stop_sequence: null,
      usage: usage && { input_tokens: usage.input, output_tokens: usage.output },
    }),
  },
  {
    name: "google",
    path: /^\/v1beta\/models\/(?<model>[^:]+):generateContent$/,
    read: (body) => turns(field(body, "contents"), field(body, "systemInstruction")),
    write: ({ model, text, toolCalls, truncated, usage }) => ({
      modelVersion: model,
      candidates: [
        {
          content: {
            role: "model",
            parts: [{ text }, ...toolCalls.map(({ name, input }) => ({ functionCall: { name, args: input } }))],
          },
          finishReason: truncated ? "MAX_TOKENS" : "STOP",
        },
      ],
      usageMetadata: usage && { promptTokenCount: usage.input, candidatesTokenCount: usage.output },
    }),
  },
  {
    name: "embeddings",
    path: /^\/v1\/embeddings$/,
    read: (body) => inputs(field(body, "input")),
    write: ({ model, usage }, vectors) => ({
      object: "list",
      model,
      data: vectors.map((embedding, index) => ({ object: "embedding", index, embedding })),
      usage: usage && { prompt_tokens: usage.input, total_tokens: usage.input },
    }),
  },
  {
    name: "embeddings",
    path: /^\/v1beta\/models\/(?<model>[^:]+):embedContent$/,
    read: inputs,
    write: (_, [values]) => ({ embedding: { values } }),
  },
  {
    name: "embeddings",
    path: /^\/v1beta\/models\/(?<model>[^:]+):batchEmbedContents$/,
    read: (body) => inputs(field(body, "requests")),
    write: (_, vectors) => ({ embeddings: vectors.map((values) => ({ values })) }),
  },
];
