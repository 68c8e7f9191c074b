import { ToolError } from "@spangate/core";

export interface ModelRef {
  readonly provider: string;
  readonly model: string;
}

export const formatModelRef = ({ provider, model }: ModelRef): string => `${provider}:${model}`;

/** Splits at the first colon, since a model's id may hold more, as `local:llama3:8b` does. */
export function parseModelRef(text: string): ModelRef {
  const [, provider, model] = /^([^:]+):(.+)$/.exec(text) ?? [];
  if (!provider || !model) {
    throw new ToolError("invalid_input", `"${text}" is not provider:model.`, "Write it like openai:gpt-4.1-nano.");
  }
  return { provider, model };
}
