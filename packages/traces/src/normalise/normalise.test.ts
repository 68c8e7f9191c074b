import { localCaller } from "@spangate/core";
import { sql } from "@spangate/store";
import { backends, openTestStore } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { testSpan, traceIdOf } from "../testing/index.ts";

const text = JSON.stringify;
const event = (name, attributes) => ({ name, timeNs: 1_768_467_600_123_456_000n, attributes });

const genAi = { "gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o" };
const genAiUsage = {
  ...genAi,
  "gen_ai.conversation.id": "s",
  "gen_ai.usage.input_tokens": 12,
  "gen_ai.usage.output_tokens": 3,
};
const genAiMessages = {
  "gen_ai.system_instructions": text([{ type: "text", content: "Be brief." }]),
  "gen_ai.input.messages": text([{ role: "user", parts: [{ type: "text", content: "Hi" }] }]),
  "gen_ai.output.messages": text([{ role: "assistant", parts: [{ type: "text", content: "Hello" }] }]),
};
const openInference = {
  "openinference.span.kind": "LLM",
  "llm.model_name": "gpt-4o",
  "llm.provider": "openai",
  "session.id": "s",
  "llm.token_count.prompt": "12",
  "llm.token_count.completion": 3,
  "llm.input_messages.0.message.role": "system",
  "llm.input_messages.0.message.content": "Be brief.",
  "llm.input_messages.1.message.role": "user",
  "llm.input_messages.1.message.contents.0.message_content.text": "Hi",
  "llm.output_messages.0.message.role": "assistant",
  "llm.output_messages.0.message.content": "Hello",
};

const oneCall = {
  OpenInference: { attributes: openInference },
  "GenAI attributes": { attributes: { ...genAiUsage, ...genAiMessages } },
  "both at once": { attributes: { ...openInference, ...genAiUsage, ...genAiMessages } },
  "GenAI's details event": {
    attributes: genAiUsage,
    events: [event("gen_ai.client.inference.operation.details", genAiMessages)],
  },
  "Strands' message events": {
    attributes: genAiUsage,
    events: [
      event("gen_ai.system.message", { content: "Be brief." }),
      event("gen_ai.user.message", { content: text([{ text: "Hi" }]) }),
      event("gen_ai.choice", { message: text([{ text: "Hello" }]) }),
    ],
  },
  "Pydantic AI's events attribute": {
    attributes: {
      ...genAiUsage,
      events: text([
        { "event.name": "gen_ai.system.message", role: "system", content: "Be brief." },
        { "event.name": "gen_ai.user.message", role: "user", content: "Hi" },
        { "event.name": "gen_ai.choice", message: { role: "assistant", content: "Hello" } },
      ]),
    },
  },
  OpenLLMetry: {
    attributes: {
      "llm.request.type": "chat",
      "gen_ai.system": "openai",
      "gen_ai.response.model": "gpt-4o",
      "traceloop.association.properties.session_id": "s",
      "gen_ai.usage.prompt_tokens": 12,
      "gen_ai.usage.completion_tokens": 3,
      "gen_ai.prompt.0.role": "system",
      "gen_ai.prompt.0.content": "Be brief.",
      "gen_ai.prompt.1.role": "user",
      "gen_ai.prompt.1.content": "Hi",
      "gen_ai.completion.0.content": "Hello",
    },
  },
  "the Vercel AI SDK": {
    attributes: {
      "ai.operationId": "ai.streamText.doStream",
      "ai.model.id": "gpt-4o",
      "ai.model.provider": "openai",
      "ai.telemetry.metadata.sessionId": "s",
      "ai.usage.inputTokens": 12,
      "ai.usage.outputTokens": 3,
      "ai.prompt.messages": text([
        { role: "system", content: "Be brief." },
        { role: "user", content: [{ type: "text", text: "Hi" }] },
      ]),
      "ai.response.text": "Hello",
    },
  },
};

const oneToolCall = {
  OpenInference: { "openinference.span.kind": "TOOL", "tool.name": "add", "input.value": "[1]", "output.value": "2" },
  GenAI: {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "add",
    "gen_ai.tool.call.arguments": [1],
    "gen_ai.tool.call.result": 2,
  },
  OpenLLMetry: {
    "traceloop.span.kind": "tool",
    "traceloop.entity.name": "add",
    "traceloop.entity.input": "[1]",
    "traceloop.entity.output": "2",
  },
  Vercel: {
    "ai.operationId": "ai.toolCall",
    "ai.toolCall.name": "add",
    "ai.toolCall.args": "[1]",
    "ai.toolCall.result": "2",
  },
  "Pydantic AI": { "gen_ai.tool.name": "add", tool_arguments: "[1]", tool_response: "2" },
  "Google ADK": {
    "gen_ai.tool.name": "add",
    "gcp.vertex.agent.llm_request": "{}",
    "gcp.vertex.agent.tool_call_args": "[1]",
    "gcp.vertex.agent.tool_response": "2",
  },
  "Claude Code": { "span.type": "tool", tool_name: "add", tool_input: "[1]", new_context: "2" },
};

const usage = (counts) =>
  Object.fromEntries(Object.entries(counts).map(([key, count]) => [`gen_ai.usage.${key}`, count]));

describe.each(backends)("normalising on %s", (backend) => {
  let store;
  let trace = 0;
  beforeAll(async () => {
    store = await openTestStore(backend);
  });
  afterAll(() => store.close());

  async function stored(sketch) {
    await createSpanWriter(store).write([testSpan(1, { ...sketch, trace: ++trace })], { caller: localCaller });
    return store.db
      .selectFrom(store.relation("spans", localCaller).as("s"))
      .selectAll()
      .where("trace_id", "=", traceIdOf(trace))
      .executeTakeFirst();
  }

  test.each(Object.entries(oneCall))("a model call in %s fills the same columns", async (_, sketch) => {
    expect(await stored(sketch)).toMatchObject({
      span_kind: "LLM",
      model: "gpt-4o",
      provider: "openai",
      session_id: "s",
      input: text([
        { role: "system", content: "Be brief." },
        { role: "user", content: "Hi" },
      ]),
      output: "Hello",
      input_tokens: 12,
      output_tokens: 3,
    });
  });

  test.each(Object.entries(oneToolCall))("a tool call in %s fills the same columns", async (_, attributes) => {
    expect(await stored({ attributes })).toMatchObject({
      span_kind: "TOOL",
      tool_name: "add",
      input: "[1]",
      output: "2",
    });
  });

  test.each([
    {
      "gen_ai.output.messages": text([
        { role: "assistant", parts: [{ type: "tool_call", id: "c", name: "add", arguments: { a: 1 } }] },
      ]),
    },
    {
      "gen_ai.completion.0.tool_calls.0.id": "c",
      "gen_ai.completion.0.tool_calls.0.name": "add",
      "gen_ai.completion.0.tool_calls.0.arguments": '{"a": 1}',
    },
    {
      "llm.output_messages": [
        {
          "message.tool_calls": [
            { "tool_call.id": "c", "tool_call.function.name": "add", "tool_call.function.arguments": '{"a":1}' },
          ],
        },
      ],
    },
    { "gen_ai.completion.0.content": text([{ toolUse: { toolUseId: "c", name: "add", input: { a: 1 } } }]) },
    { "ai.response.text": "", "ai.response.toolCalls": text([{ toolCallId: "c", toolName: "add", input: '{"a":1}' }]) },
  ])("a model's call of a tool has one form: %j", async (attributes) => {
    const { output } = await stored({ attributes: { ...genAi, ...attributes } });
    expect(JSON.parse(output)).toEqual([
      { role: "assistant", tool_calls: [{ id: "c", name: "add", arguments: { a: 1 } }] },
    ]);
  });

  test.each(['{"answer": 4}', '[{"id": 1}]', '[{"role": "assist'])(
    "an answer that is or looks like JSON stays as written: %s",
    async (answer) => {
      expect((await stored({ attributes: { ...genAi, "gen_ai.completion.0.content": answer } })).output).toBe(answer);
      expect((await stored({ attributes: { ...genAi, "gen_ai.completion": answer } })).output).toBe(answer);
    },
  );

  test.each([
    [
      "cache inside the input",
      usage({
        input_tokens: 130_213,
        output_tokens: 9,
        "cache_read.input_tokens": 128_955,
        "cache_creation.input_tokens": 1253,
      }),
      [130_213, 9, 128_955],
    ],
    [
      "cache larger than the input",
      usage({ input_tokens: 5, output_tokens: 9, cache_read_input_tokens: 900 }),
      [905, 9, 900],
    ],
    [
      "cache that only the total includes",
      usage({ input_tokens: 500, output_tokens: 9, cache_read_input_tokens: 100, total_tokens: 609 }),
      [600, 9, 100],
    ],
    [
      "reasoning that only the total includes",
      usage({ input_tokens: 5, output_tokens: 90, reasoning_tokens: 10, total_tokens: 105 }),
      [5, 100, null],
    ],
    [
      "Claude Code",
      {
        "span.type": "llm_request",
        input_tokens: 50,
        output_tokens: 9,
        cache_read_tokens: 20,
        cache_creation_tokens: 10,
      },
      [80, 9, 20],
    ],
    [
      "a Vercel span that sums up its calls",
      { "ai.operationId": "ai.generateText", "ai.usage.promptTokens": 9 },
      [null, null, null],
    ],
    ["a total alone", usage({ total_tokens: 40 }), [40, null, null]],
    ["counts that are no counts", usage({ input_tokens: -1, output_tokens: "many" }), [null, null, null]],
    ["plain words outside Claude Code", { input_tokens: 50 }, [null, null, null]],
  ])("tokens with %s", async (_, attributes, expected) => {
    const row = await stored({ attributes });
    expect([row.input_tokens, row.output_tokens, row.cached_tokens]).toEqual(expected);
  });

  test.each([
    [{ "a.b": 1, "a.c.0.d": 2, "a.c.1.d": 3 }, { a: { b: 1, c: [{ d: 2 }, { d: 3 }] } }],
    [
      { "x.a.b": 2, "x.a": 1 },
      { x: { a: 1 }, "x.a.b": 2 },
    ],
    [
      { a: { b: 1 }, "a.b": 2 },
      { a: { b: 1 }, "a.b": 2 },
    ],
    [
      { "gap.0.a": 1, "gap.2.a": 2, "leaf.0": 3 },
      { gap: { 0: { a: 1 }, 2: { a: 2 } }, leaf: { 0: 3 } },
    ],
    [
      { "a..b": 1, "": 2, "constructor.name": 3 },
      { "a..b": 1, "": 2, constructor: { name: 3 } },
    ],
    [{ "__proto__.polluted": 1 }, JSON.parse('{"__proto__": {"polluted": 1}}')],
    [
      { metadata: '{"user.id": 7}', "tool.parameters": "{cut" },
      { metadata: { "user.id": 7 }, tool: { parameters: "{cut" } },
    ],
    [{ "nul\0": ["a\0b", "\ud800"] }, { "nul\ufffd": ["a\ufffdb", "\ufffd"] }],
  ])("attributes %j nest with nothing lost", async (attributes, expected) => {
    const row = await stored({ attributes });
    expect(new Map(Object.entries(row.attributes))).toEqual(new Map(Object.entries(expected)));
  });

  test("a 64-bit integer keeps its digits, also within metadata", async () => {
    const { id } = await stored({ attributes: { big: 2n ** 63n - 1n, metadata: '{"id": 9007199254740993}' } });
    const row = await store.db
      .selectFrom("span_payloads")
      .select(sql`cast(attributes as text) || ''`.as("json"))
      .where("span_rowid", "=", id)
      .executeTakeFirst();
    expect(row.json).toMatch(/"big": ?9223372036854775807\b.*"id": ?9007199254740993\b/);
  });

  test("events, links, resource and scope are kept", async () => {
    const links = [{ traceId: traceIdOf(9), spanId: "00000000000000aa", attributes: { why: "retry" } }];
    expect(
      await stored({ name: "a\0b", events: [event("exception", { "exception.type": "E" })], links }),
    ).toMatchObject({
      name: "a\ufffdb",
      events: [
        { name: "exception", timestamp: "2026-01-15T09:00:00.123456+00:00", attributes: { "exception.type": "E" } },
      ],
      links: [{ trace_id: traceIdOf(9), span_id: "00000000000000aa", attributes: { why: "retry" } }],
      resource: { service: { name: "app" } },
      scope: { name: "test", version: "1" },
      otel_kind: "INTERNAL",
    });
  });

  test("a session id too long for an index still groups its traces", async () => {
    const long = Array.from({ length: 300 }, () => crypto.randomUUID()).join();
    const idOf = async (id) => (await stored({ attributes: { "session.id": id } })).session_id;
    expect(await idOf(long)).toBe(await idOf(long));
    expect(await idOf(long)).not.toBe(await idOf(`${long}!`));
  });
});
