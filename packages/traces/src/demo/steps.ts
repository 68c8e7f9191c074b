import type { Attributes } from "../span.ts";
import { annotate, close, type OpenSpan, open, type Recorder, wait } from "./recorder.ts";
import {
  type Agent,
  type DemoTool,
  embeddingModel,
  type Failure,
  type Model,
  modelFaults,
  rateLimit,
} from "./scenario.ts";

const kind = "openinference.span.kind";
const charsPerToken = 4;
const systemChars = 1800;

/** One model call, made again after a rate limit. With a `tool`, the model asks for it instead of answering. */
function callModel(recorder: Recorder, parent: OpenSpan, agent: Agent, model: Model, tool?: DemoTool): string {
  const { random, prose, question } = recorder;
  const system = `You are ${agent.name}. Answer from these notes. ${prose.passage(systemChars)}`;
  const context = prose.passage(Math.round(Math.min(16_000, 300 + random.around(2200, 0.9))));
  const request = (): Attributes => ({
    [kind]: "LLM",
    "llm.model_name": model.name,
    "llm.provider": model.provider,
    "llm.invocation_parameters": '{"temperature":0.2,"max_tokens":1024}',
    "llm.input_messages.0.message.role": "system",
    "llm.input_messages.0.message.content": system,
    "llm.input_messages.1.message.role": "assistant",
    "llm.input_messages.1.message.content": context,
    "llm.input_messages.2.message.role": "user",
    "llm.input_messages.2.message.content": question,
    "input.mime_type": "application/json",
    "input.value": `{"messages":[{"role":"system","content":"${system}"},{"role":"assistant","content":"${context}"},{"role":"user","content":"${question}"}]}`,
  });
  if (random.chance(0.02)) {
    const refused = open(recorder, parent, "ChatCompletion", request());
    close(recorder, refused, random.around(120), rateLimit);
    annotate(recorder, refused, {
      name: "trail_error",
      label: "Rate Limiting",
      score: 0.3,
      explanation: "The provider refused the call.",
    });
    wait(recorder, random.around(1000));
  }

  const span = open(recorder, parent, "ChatCompletion", request());
  const { attributes } = span;
  const reply = prose.passage(Math.round(Math.min(1800, random.around(tool ? 160 : 620))));
  const promptTokens = Math.ceil((system.length + context.length + question.length) / charsPerToken);
  const completionTokens = Math.ceil(reply.length / charsPerToken);
  attributes["llm.output_messages.0.message.role"] = "assistant";
  attributes["llm.output_messages.0.message.content"] = reply;
  if (tool) attributes["llm.output_messages.0.message.tool_calls.0.tool_call.function.name"] = tool.name;
  attributes["llm.token_count.prompt"] = promptTokens;
  attributes["llm.token_count.completion"] = completionTokens;
  attributes["llm.token_count.total"] = promptTokens + completionTokens;
  attributes["llm.token_count.prompt_details.cache_read"] = random.chance(0.55)
    ? Math.floor((promptTokens * 0.8) / 128) * 128
    : 0;
  const usualMs = model.firstTokenMs + completionTokens * model.msPerToken;
  close(recorder, span, random.around(usualMs * (recorder.late ? model.slowdown : 1), 0.3), reply);
  if (random.chance(0.05))
    annotate(recorder, span, {
      name: "trail_error",
      ...random.pick(modelFaults),
      score: random.pick([0.3, 0.6, 0.6, 1]),
    });
  return reply;
}

/** Tries a tool up to three times with one input, and gives its failure if no try worked. */
function callTool(recorder: Recorder, parent: OpenSpan, tool: DemoTool): Failure | undefined {
  const { random, doomed } = recorder;
  recorder.doomed = false;
  const input = `{"query":"${recorder.question}"}`;
  const tries = doomed ? 1 : 3;
  for (let attempt = 1; attempt <= tries; attempt++) {
    const span = open(recorder, parent, tool.name, {
      [kind]: "TOOL",
      "tool.name": tool.name,
      "tool.description": tool.description,
      "input.mime_type": "application/json",
      "input.value": input,
    });
    if (!doomed && !random.chance(attempt === 1 ? tool.failureRate : 0.45)) {
      close(recorder, span, random.around(tool.medianMs), recorder.prose.passage(random.int(80, 600)));
      return undefined;
    }
    close(recorder, span, random.around(tool.medianMs * 3), tool.failure);
    const score = attempt === tries ? 1 : attempt === 1 ? 0.3 : 0.6;
    annotate(recorder, span, {
      name: "trail_error",
      label: "Tool-related",
      score,
      explanation: `${tool.name} failed on try ${attempt}.`,
    });
    wait(recorder, 250 * 2 ** attempt);
  }
  return tool.failure;
}

function retrieve(recorder: Recorder, parent: OpenSpan): void {
  const { random, prose, question } = recorder;
  const span = open(recorder, parent, "search_help_centre", { [kind]: "RETRIEVER", "input.value": question });
  const embedding = open(recorder, span, "CreateEmbeddings", {
    [kind]: "EMBEDDING",
    "embedding.model_name": embeddingModel,
    "embedding.embeddings.0.embedding.text": question,
    "llm.provider": "openai",
    "llm.token_count.prompt": Math.ceil(question.length / charsPerToken),
  });
  close(recorder, embedding, random.around(70));
  let score = random.int(55, 95);
  for (let rank = 0; rank < 3; rank++) {
    span.attributes[`retrieval.documents.${rank}.document.id`] = `article-${random.int(1, 400)}`;
    span.attributes[`retrieval.documents.${rank}.document.content`] = prose.passage(random.int(150, 400));
    span.attributes[`retrieval.documents.${rank}.document.score`] = score / 100;
    score -= random.int(1, 15);
  }
  close(recorder, span, random.around(45), "3 documents");
  if (score < 40) {
    annotate(recorder, span, {
      name: "trail_error",
      label: "Poor Information Retrieval",
      score: 0.6,
      explanation: "The documents have little to do with the question.",
    });
  }
}

/** An agent works in steps, each a model call and what the model asked for, and gives up when a tool fails for good. */
export function runAgent(recorder: Recorder, parent: OpenSpan, agent: Agent): string | Failure {
  const { random, question } = recorder;
  const span = open(recorder, parent, agent.name, {
    [kind]: "AGENT",
    "agent.name": agent.name,
    "input.value": question,
  });
  const model = random.pick(agent.models);
  let failure: Failure | undefined;
  for (let number = 1, steps = random.int(1, 3); number <= steps && !failure; number++) {
    const step = open(recorder, span, `step ${number}`, { [kind]: "CHAIN" });
    const tool = recorder.doomed || random.chance(0.58) ? random.pick(agent.tools) : undefined;
    const reply = callModel(recorder, step, agent, model, tool);
    if (tool) failure = callTool(recorder, step, tool);
    else if (agent.delegates && random.chance(0.55)) runAgent(recorder, step, random.pick(agent.delegates));
    else retrieve(recorder, step);
    close(recorder, step, random.around(2), failure ?? reply);
  }
  const outcome = failure ?? callModel(recorder, span, agent, model);
  close(recorder, span, random.around(4), outcome);
  return outcome;
}
