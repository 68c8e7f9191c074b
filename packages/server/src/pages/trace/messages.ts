import { asText } from "../format.ts";
import type { FullSpan } from "./span.ts";

export interface Message {
  readonly role: string;
  readonly text: string;
}

const bodyKeys = ["content", "contents", "parts", "tool_calls"];

const at = (value: unknown, key: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A part that is not text, such as a tool call, is shown as its JSON. */
function partText(wrapped: unknown): string {
  const part = at(wrapped, "message_content") ?? at(wrapped, "tool_call") ?? wrapped;
  const text = at(part, "text") ?? (at(part, "type") === "text" ? at(part, "content") : undefined);
  return asText(text ?? part, 2);
}

/** Reads the shapes of OpenInference, OpenTelemetry's GenAI conventions and the chat APIs. */
function toMessage(wrapped: unknown): Message | undefined {
  const message = at(wrapped, "message") ?? wrapped;
  const role = at(message, "role");
  // A list of records that happen to have a role, as a tool may return, is not a conversation.
  if (typeof role !== "string" || (message === wrapped && bodyKeys.every((key) => at(message, key) === undefined)))
    return undefined;
  const parts = bodyKeys.flatMap((key) => at(message, key) ?? []);
  return { role, text: parts.length > 0 ? parts.map(partText).join("\n\n") : asText(message, 2) };
}

function toMessages(list: unknown): Message[] | undefined {
  if (!Array.isArray(list) || list.length === 0) return undefined;
  const messages = list.map(toMessage);
  return messages.every((message) => message !== undefined) ? messages : undefined;
}

/** One side of a span as a conversation, if it is one. */
export function messagesOf(span: FullSpan, side: "input" | "output"): Message[] | undefined {
  const stated = toMessages(at(span.attributes.llm, `${side}_messages`));
  if (stated) return stated;
  const value = parsed(span[side] ?? "");
  return toMessages(at(value, "messages") ?? at(value, "choices") ?? value);
}
