import { type Environment, ToolError } from "@spangate/core";
import { storableText } from "@spangate/traces";
import {
  baseUrlSchema,
  builtInTypes,
  type ProviderConfig,
  type ProvidersConfig,
  type ProviderType,
  providerSchema,
} from "./config.ts";

/** A provider that this process can call. It holds the key, so it is never logged or stored. */
export interface Provider extends Omit<ProviderConfig, "apiKeyEnv"> {
  readonly name: string;
  readonly type: ProviderType;
  readonly baseUrl: string;
}

interface Vendor {
  readonly keyVariables: readonly string[];
  readonly urlVariable: string;
  readonly origin: string;
  readonly path: string;
}

const vendors: Partial<Record<ProviderType, Vendor>> = {
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    origin: "https://api.openai.com",
    path: "/v1",
  },
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariable: "ANTHROPIC_BASE_URL",
    origin: "https://api.anthropic.com",
    path: "/v1",
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    origin: "https://generativelanguage.googleapis.com",
    path: "/v1beta",
  },
  xai: { keyVariables: ["XAI_API_KEY"], urlVariable: "XAI_BASE_URL", origin: "https://api.x.ai", path: "/v1" },
};

export const HOW_TO_ADD_PROVIDER =
  'Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or XAI_API_KEY where Spangate runs, or add "providers": {"local": {"type": "openai-compatible", "baseUrl": "http://127.0.0.1:8080/v1", "models": [{"id": "NAME", "cost_per_1k_input": 0, "cost_per_1k_output": 0}]}} to the config, and restart it.';

/** Each provider, or why a configured one cannot be used here. That fails its calls, not the whole server. */
export function resolveProviders(config: ProvidersConfig, env: Environment): Map<string, Provider | ToolError> {
  const providers = new Map<string, Provider | ToolError>();
  for (const [name, type] of builtInTypes) {
    const hasKey = vendors[type]?.keyVariables.some((variable) => env[variable]?.trim());
    if (hasKey) providers.set(name, resolveProvider(name, providerSchema.parse({}), env));
  }
  for (const [name, entry] of Object.entries(config)) providers.set(name, resolveProvider(name, entry, env));
  return providers;
}

function resolveProvider(
  name: string,
  { apiKeyEnv, ...entry }: ProviderConfig,
  env: Environment,
): Provider | ToolError {
  const type = entry.type ?? builtInTypes.get(name) ?? "openai-compatible";
  const vendor = vendors[type];
  // A second server that merely speaks a vendor's protocol is not sent that vendor's key.
  const usual = builtInTypes.get(name) === type || !entry.baseUrl ? vendor : undefined;
  const variables = apiKeyEnv ? [apiKeyEnv] : (usual?.keyVariables ?? []);
  const apiKey = [entry.apiKey, ...variables.map((variable) => env[variable])].map((key) => key?.trim()).find(Boolean);
  if (!apiKey && (vendor || apiKeyEnv)) {
    return new ToolError(
      "not_found",
      `The provider ${name} has no API key.`,
      `Set ${variables[0] ?? `providers.${name}.apiKeyEnv in the config`} where Spangate runs, and restart it.`,
    );
  }
  if (/[^ -~]/.test([apiKey, ...Object.values(entry.headers)].join(""))) {
    const problem = `The API key or a header of the provider ${name} holds a character that HTTP cannot carry.`;
    return new ToolError("invalid_input", problem, "Copy it again, as one line of plain ASCII.");
  }
  const address = baseUrlSchema.safeParse(entry.baseUrl ?? (vendor && (env[vendor.urlVariable] || vendor.origin)));
  if (!address.success) {
    return new ToolError("invalid_input", `${vendor?.urlVariable} is not an http(s) URL without credentials.`);
  }
  const given = address.data.replace(/\/+$/, "");
  // Anthropic's and Google's own clients read these variables without the version, and the AI SDK with it.
  const lacksVersion =
    type === "anthropic" || type === "google" ? !/\/v1\w*$/.test(given) : new URL(given).pathname === "/";
  return { ...entry, name, type, apiKey, baseUrl: vendor && lacksVersion ? given + vendor.path : given };
}

/** Local servers take placeholder keys such as "ollama", and hiding those would garble a model's ordinary words. */
const shortestSecret = { error: 4, answer: 20 };

/** Text from a provider, fit to store. Servers echo keys in their errors. */
export function scrub(provider: Provider, text: string, within: keyof typeof shortestSecret): string {
  return [provider.apiKey ?? "", ...Object.values(provider.headers).map((value) => value.replace(/^\w+ /, ""))]
    .filter((secret) => secret.length >= shortestSecret[within])
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), storableText(text));
}
