import { asText } from "./fields.ts";
import { isObject, type Nested } from "./nest.ts";
import { parsedIfJson } from "./storable.ts";

interface ToolCall {
  readonly id?: unknown;
  readonly name?: unknown;
  readonly arguments?: unknown;
}

/** The one form that every convention's messages are given in the `input` and `output` columns. */
export interface Message {
  readonly role: string;
  readonly content?: string;
  readonly tool_calls?: readonly ToolCall[];
  readonly tool_call_id?: unknown;
}

const CALL_TYPES: ReadonlySet<unknown> = new Set(["tool_call", "tool-call", "tool_use"]);
const RESULT_TYPES: ReadonlySet<unknown> = new Set(["tool_call_response", "tool-result", "tool_result"]);

/** A list that lost an item to a limit on attributes arrives as an object keyed by index. */
function itemsOf(value: unknown): unknown[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value;
  const keys = isObject(value) ? Object.keys(value) : [];
  return keys.length > 0 && keys.every((key) => /^\d+$/.test(key)) ? Object.values(value) : [value];
}

/** OpenInference wraps each item in a key that names it. Its data frames spell that key as a prefix. */
function unwrap(item: Nested, name: string): Nested {
  if (isObject(item[name])) return { ...item, ...item[name] };
  const prefixed = Object.entries(item).filter(([key]) => key.startsWith(`${name}.`));
  return prefixed.length > 0
    ? Object.fromEntries(prefixed.map(([key, value]) => [key.slice(name.length + 1), value]))
    : item;
}

function toolCallOf(item: Nested): ToolCall {
  const call = unwrap(unwrap(item, "tool_call"), "toolUse");
  const named = unwrap(call, "function");
  return {
    id: call.id ?? call.toolCallId ?? call.toolUseId,
    name: named.name ?? named.toolName,
    arguments: parsedIfJson(named.arguments ?? named.input ?? named.args),
  };
}

/** Content is a text, or a list of parts that may itself be JSON text. JSON that a person or model wrote stays text. */
function partsOf(content: unknown): unknown[] {
  const parsed = typeof content === "string" && content.startsWith("[{") ? parsedIfJson(content) : content;
  const isPart = (part: unknown): boolean =>
    isObject(part) &&
    (part.type === "text" ||
      CALL_TYPES.has(part.type) ||
      RESULT_TYPES.has(part.type) ||
      ["text", "toolUse", "toolResult"].includes(Object.keys(part).join()));
  return itemsOf(parsed === content || (Array.isArray(parsed) && parsed.some(isPart)) ? parsed : content);
}

export function messageOf(item: unknown, role: string): Message {
  if (!isObject(item)) return { role, content: asText(item) };
  const message = unwrap(item, "message");
  const calls = itemsOf(parsedIfJson(message.tool_calls)).filter(isObject).map(toolCallOf);
  const texts: string[] = [];
  let answers: unknown = message.tool_call_id ?? undefined;
  for (const entry of partsOf(message.parts ?? message.contents ?? message.content ?? message.message)) {
    const part = isObject(entry) ? unwrap(unwrap(entry, "message_content"), "toolResult") : { text: entry };
    if (CALL_TYPES.has(part.type) || part.toolUse) {
      calls.push(toolCallOf(part));
    } else if (RESULT_TYPES.has(part.type) || part.toolResult) {
      answers ??= part.id ?? part.toolCallId ?? part.tool_use_id ?? part.toolUseId;
      texts.push(asText(part.response ?? part.result ?? part.output ?? part.content ?? ""));
    } else {
      texts.push(asText(part.text ?? (part.type === "text" ? part.content : undefined) ?? entry));
    }
  }
  return {
    role: typeof message.role === "string" ? message.role : role,
    content: texts.length > 0 ? texts.join("\n") : undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
    tool_call_id: answers,
  };
}

/** Text that is no list of messages, such as one cut off by a limit on attributes, becomes one message. */
export function messagesOf(value: unknown, role: string): Message[] | undefined {
  const messages = itemsOf(parsedIfJson(value)).map((item) => messageOf(item, role));
  const said = messages.some(({ content, tool_calls }) => content !== undefined || tool_calls);
  if (said) return messages;
  return typeof value === "string" && messages.length > 0 ? [{ role, content: value }] : undefined;
}
