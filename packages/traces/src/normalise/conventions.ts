export const spanKinds = [
  "LLM",
  "TOOL",
  "AGENT",
  "CHAIN",
  "RETRIEVER",
  "EMBEDDING",
  "RERANKER",
  "GUARDRAIL",
  "EVALUATOR",
  "PROMPT",
  "UNKNOWN",
] as const;
export type SpanKind = (typeof spanKinds)[number];

export type Field =
  | "model"
  | "provider"
  | "toolName"
  | "sessionId"
  | "input"
  | "output"
  | "systemPrompt"
  | "inputMessages"
  | "outputMessages"
  /** Tool calls that are given apart from the answer's text. */
  | "outputToolCalls"
  | "toolInput"
  | "toolOutput"
  /** Stands in when a span has neither a value nor messages. */
  | "otherInput"
  | "otherOutput"
  | "inputTokens"
  /** Input tokens of a convention that counts cache reads and writes apart. */
  | "uncachedInputTokens"
  | "outputTokens"
  | "totalTokens"
  | "cacheReadTokens"
  | "cacheWriteTokens"
  | "reasoningTokens"
  | "inputAudioTokens"
  | "outputAudioTokens"
  | "cost"
  | "inputCost"
  | "outputCost";

/** An attribute, and the values of it that mark a span. */
export type Mark = readonly [key: string, values: RegExp];

export interface Convention {
  readonly name: string;
  /** Marks the spans of a convention whose keys are plain words, which mean nothing on other spans. */
  readonly only?: Mark;
  /** Marks the spans whose usage always repeats that of other spans, even ones that a lost context put in another trace. */
  readonly summaries?: Mark;
  /** By attribute, the kind that each of its values means, in lower case. `*` is any value. */
  readonly kinds?: Readonly<Record<string, Readonly<Record<string, SpanKind>>>>;
  /** The attributes that may hold each field, best first. */
  readonly fields: Readonly<Partial<Record<Field, readonly string[]>>>;
}

/** A span may follow several at once. For each field, the first convention that has a value gives it. */
export const conventions: readonly Convention[] = [
  {
    name: "OpenInference",
    kinds: {
      "openinference.span.kind": Object.fromEntries(
        spanKinds.filter((kind) => kind !== "UNKNOWN").map((kind) => [kind.toLowerCase(), kind]),
      ),
    },
    fields: {
      model: ["llm.model_name", "embedding.model_name", "reranker.model_name"],
      provider: ["llm.provider", "llm.system"],
      toolName: ["tool.name"],
      sessionId: ["session.id"],
      input: ["input.value"],
      output: ["output.value"],
      inputMessages: ["llm.input_messages"],
      outputMessages: ["llm.output_messages"],
      otherInput: ["llm.prompts", "reranker.query"],
      otherOutput: ["retrieval.documents", "reranker.output_documents"],
      inputTokens: ["llm.token_count.prompt"],
      outputTokens: ["llm.token_count.completion"],
      totalTokens: ["llm.token_count.total"],
      cacheReadTokens: ["llm.token_count.prompt_details.cache_read"],
      cacheWriteTokens: ["llm.token_count.prompt_details.cache_write"],
      reasoningTokens: ["llm.token_count.completion_details.reasoning"],
      inputAudioTokens: ["llm.token_count.prompt_details.audio"],
      outputAudioTokens: ["llm.token_count.completion_details.audio"],
      cost: ["llm.cost.total"],
      inputCost: ["llm.cost.prompt"],
      outputCost: ["llm.cost.completion"],
    },
  },
  {
    name: "Claude Code",
    only: ["span.type", /^(?:interaction|llm_request|tool|tool\..+|hook)$/],
    kinds: {
      "span.type": {
        interaction: "AGENT",
        llm_request: "LLM",
        tool: "TOOL",
        "tool.execution": "CHAIN",
        "tool.blocked_on_user": "CHAIN",
        hook: "CHAIN",
      },
    },
    fields: {
      model: ["model"],
      toolName: ["tool_name"],
      toolInput: ["tool_input", "full_command", "file_path"],
      toolOutput: ["new_context"],
      otherInput: ["user_prompt", "new_context"],
      otherOutput: ["response.model_output"],
      uncachedInputTokens: ["input_tokens"],
      outputTokens: ["output_tokens"],
      cacheReadTokens: ["cache_read_tokens"],
      cacheWriteTokens: ["cache_creation_tokens"],
      cost: ["cost_usd"],
    },
  },
  {
    name: "Vercel AI SDK",
    summaries: ["ai.operationId", /^ai\.(?:(?:generate|stream)(?:Text|Object)|embed|embedMany)$/],
    kinds: {
      "ai.operationId": {
        "ai.generatetext": "AGENT",
        "ai.streamtext": "AGENT",
        "ai.generateobject": "AGENT",
        "ai.streamobject": "AGENT",
        "ai.generatetext.dogenerate": "LLM",
        "ai.streamtext.dostream": "LLM",
        "ai.generateobject.dogenerate": "LLM",
        "ai.streamobject.dostream": "LLM",
        "ai.embed": "CHAIN",
        "ai.embedmany": "CHAIN",
        "ai.embed.doembed": "EMBEDDING",
        "ai.embedmany.doembed": "EMBEDDING",
        "ai.rerank": "CHAIN",
        "ai.rerank.dorerank": "RERANKER",
        "ai.toolcall": "TOOL",
      },
    },
    fields: {
      model: ["ai.response.model", "ai.model.id"],
      provider: ["ai.model.provider"],
      toolName: ["ai.toolCall.name"],
      sessionId: ["ai.telemetry.metadata.sessionId", "ai.telemetry.metadata.session_id"],
      inputMessages: ["ai.prompt.messages"],
      outputToolCalls: ["ai.response.toolCalls", "ai.result.toolCalls"],
      toolInput: ["ai.toolCall.args", "ai.toolCall.input"],
      toolOutput: ["ai.toolCall.result", "ai.toolCall.output"],
      otherInput: ["ai.prompt", "ai.value", "ai.values"],
      otherOutput: ["ai.response.text", "ai.response.object", "ai.result.text"],
      inputTokens: ["ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"],
      outputTokens: ["ai.usage.outputTokens", "ai.usage.completionTokens"],
      totalTokens: ["ai.usage.totalTokens"],
      cacheReadTokens: ["ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"],
      cacheWriteTokens: ["ai.usage.inputTokenDetails.cacheWriteTokens"],
      reasoningTokens: ["ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"],
    },
  },
  {
    name: "OpenTelemetry GenAI",
    kinds: {
      "gen_ai.operation.name": {
        chat: "LLM",
        text_completion: "LLM",
        generate_content: "LLM",
        embeddings: "EMBEDDING",
        retrieval: "RETRIEVER",
        execute_tool: "TOOL",
        invoke_agent: "AGENT",
        create_agent: "AGENT",
        invoke_workflow: "CHAIN",
      },
    },
    fields: {
      model: ["gen_ai.response.model", "gen_ai.request.model"],
      provider: ["gen_ai.provider.name", "gen_ai.system"],
      toolName: ["gen_ai.tool.name"],
      sessionId: ["gen_ai.conversation.id"],
      systemPrompt: ["gen_ai.system_instructions"],
      inputMessages: ["gen_ai.input.messages"],
      outputMessages: ["gen_ai.output.messages"],
      toolInput: ["gen_ai.tool.call.arguments"],
      toolOutput: ["gen_ai.tool.call.result"],
      otherInput: ["gen_ai.retrieval.query.text"],
      otherOutput: ["gen_ai.retrieval.documents"],
      inputTokens: ["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"],
      outputTokens: ["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"],
      totalTokens: ["gen_ai.usage.total_tokens"],
      cacheReadTokens: ["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.input_tokens.cached"],
      cacheWriteTokens: ["gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"],
      reasoningTokens: ["gen_ai.usage.reasoning.output_tokens"],
      cost: ["gen_ai.usage.cost"],
    },
  },
  {
    name: "OpenLLMetry",
    kinds: {
      "llm.request.type": { chat: "LLM", completion: "LLM", embedding: "EMBEDDING", rerank: "RERANKER" },
      "traceloop.span.kind": { workflow: "CHAIN", task: "CHAIN", agent: "AGENT", tool: "TOOL" },
    },
    fields: {
      toolName: ["traceloop.entity.name"],
      sessionId: ["traceloop.association.properties.session_id", "traceloop.association.properties.thread_id"],
      inputMessages: ["gen_ai.prompt"],
      outputMessages: ["gen_ai.completion"],
      otherInput: ["traceloop.entity.input"],
      otherOutput: ["traceloop.entity.output"],
      totalTokens: ["llm.usage.total_tokens"],
      cacheReadTokens: ["gen_ai.usage.cache_read_input_tokens"],
      cacheWriteTokens: ["gen_ai.usage.cache_creation_input_tokens"],
      reasoningTokens: ["gen_ai.usage.reasoning_tokens", "llm.usage.reasoning_tokens"],
    },
  },
  {
    name: "Pydantic AI",
    kinds: { agent_name: { "*": "AGENT" } },
    fields: {
      model: ["model_name"],
      toolInput: ["tool_arguments"],
      toolOutput: ["tool_response"],
      otherInput: ["pydantic_ai.all_messages", "all_messages_events"],
      otherOutput: ["final_result"],
      inputTokens: ["gen_ai.aggregated_usage.input_tokens"],
      outputTokens: ["gen_ai.aggregated_usage.output_tokens"],
      cacheReadTokens: ["gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cache_read_input_tokens"],
      cacheWriteTokens: ["gen_ai.usage.details.cache_write_tokens", "gen_ai.usage.details.cache_creation_input_tokens"],
      reasoningTokens: ["gen_ai.usage.details.reasoning_tokens", "gen_ai.usage.details.thoughts_tokens"],
      cost: ["operation.cost"],
    },
  },
  {
    name: "Google ADK",
    fields: {
      sessionId: ["gcp.vertex.agent.session_id"],
      toolInput: ["gcp.vertex.agent.tool_call_args"],
      toolOutput: ["gcp.vertex.agent.tool_response"],
      otherInput: ["gcp.vertex.agent.llm_request"],
      otherOutput: ["gcp.vertex.agent.llm_response"],
    },
  },
  {
    name: "Strands",
    kinds: {
      "gen_ai.operation.name": { invoke_swarm: "CHAIN", invoke_graph: "CHAIN" },
      "event_loop.cycle_id": { "*": "CHAIN" },
    },
    fields: { cacheWriteTokens: ["gen_ai.usage.cache_write_input_tokens"] },
  },
  {
    name: "any-agent",
    kinds: { "gen_ai.operation.name": { call_llm: "LLM" } },
    fields: {
      toolInput: ["gen_ai.tool.args"],
      otherOutput: ["gen_ai.output"],
      inputCost: ["gen_ai.usage.input_cost"],
      outputCost: ["gen_ai.usage.output_cost"],
    },
  },
];

/** What a span with no stated kind is taken for when it has one of these attributes. The first match decides. */
export const impliedKinds: readonly (readonly [key: string, kind: SpanKind])[] = [
  ["gen_ai.tool.name", "TOOL"],
  ["embedding.model_name", "EMBEDDING"],
  ["gen_ai.request.model", "LLM"],
  ["gen_ai.response.model", "LLM"],
  ["llm.model_name", "LLM"],
  ["gen_ai.agent.name", "AGENT"],
];

/** Span events that each hold one message, and the role that it has unless it names one. */
export const messageEvents: ReadonlyMap<string, { readonly side: "input" | "output"; readonly role: string }> = new Map(
  [
    ["gen_ai.system.message", { side: "input", role: "system" }],
    ["gen_ai.user.message", { side: "input", role: "user" }],
    ["gen_ai.assistant.message", { side: "input", role: "assistant" }],
    ["gen_ai.tool.message", { side: "input", role: "tool" }],
    ["gen_ai.choice", { side: "output", role: "assistant" }],
  ],
);

/** Span events whose attributes hold messages under the same keys as a span's. */
export const detailEvents: ReadonlySet<string> = new Set([
  "gen_ai.client.inference.operation.details",
  "gen_ai.content.prompt",
  "gen_ai.content.completion",
]);
