import { detailEvents, messageEvents, type SpanKind } from "./conventions.ts";
import { asText, field } from "./fields.ts";
import { type Message, messageOf, messagesOf } from "./messages.ts";
import { isObject, type Nested } from "./nest.ts";
import { parsedIfJson } from "./storable.ts";

export interface StoredEvent {
  readonly name: string;
  readonly attributes: Nested;
}

const sides = {
  input: { messages: "inputMessages", tool: "toolInput", other: "otherInput", role: "user" },
  output: { messages: "outputMessages", tool: "toolOutput", other: "otherOutput", role: "assistant" },
} as const;
type Side = keyof typeof sides;

/** The `input` or `output` column: the value that the span states, else its messages in one form. */
export function contentOf(
  side: Side,
  kind: SpanKind,
  attributes: Nested,
  events: readonly StoredEvent[],
): string | null {
  const { tool, other } = sides[side];
  const stated = field(attributes, side, asText) ?? (kind === "TOOL" ? field(attributes, tool, asText) : undefined);
  if (stated !== undefined) return stated;
  const messages = messagesIn(side, attributes, events);
  const [first] = messages;
  if (!first) {
    const content = field(attributes, other, asText);
    const calls = side === "output" ? field(attributes, "outputToolCalls", parsedIfJson) : undefined;
    return calls ? JSON.stringify([messageOf({ content, tool_calls: calls }, "assistant")]) : (content ?? null);
  }
  const isPlainText = messages.length === 1 && !first.tool_calls && (side === "output" || kind !== "LLM");
  return isPlainText ? (first.content ?? null) : JSON.stringify(messages);
}

function messagesIn(side: Side, attributes: Nested, events: readonly StoredEvent[]): Message[] {
  const { messages: name, role } = sides[side];
  const holders = [
    attributes,
    ...events.filter((event) => detailEvents.has(event.name)).map((event) => event.attributes),
  ];
  const messages = holders.flatMap((holder) => field(holder, name, (value) => messagesOf(value, role)) ?? []);
  if (messages.length === 0) return eventMessages(side, [...events, ...eventsInAttribute(attributes)]);
  if (side === "output" || messages.some((message) => message.role === "system")) return messages;
  const system = holders.flatMap((holder) => field(holder, "systemPrompt", parsedIfJson) ?? []);
  return system.length > 0 ? [messageOf({ parts: system }, "system"), ...messages] : messages;
}

function eventMessages(side: Side, events: readonly StoredEvent[]): Message[] {
  return events.flatMap(({ name, attributes }) => {
    const meaning = messageEvents.get(name);
    return meaning?.side === side ? [messageOf(attributes, meaning.role)] : [];
  });
}

/** Pydantic AI's first format lists its message events in one attribute. */
function eventsInAttribute({ events }: Nested): StoredEvent[] {
  const listed = parsedIfJson(events);
  if (!Array.isArray(listed)) return [];
  return listed.filter(isObject).map((attributes) => ({ name: String(attributes["event.name"]), attributes }));
}
