import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { describe, expect, test } from "vitest";
import { startModelServer } from "../testing/index.ts";
import { providersSchema } from "./config.ts";
import { parseModelRef } from "./model-ref.ts";
import { openProviders } from "./registry.ts";

const open = (config: unknown, env = {}) => openProviders(providersSchema.parse(config), env);
const compatible = { type: "openai-compatible", baseUrl: "http://127.0.0.1:1/v1" };

describe("the providers section", () => {
  test.each([
    [{ local: { baseUrl: compatible.baseUrl } }, "local.type"],
    [{ local: { type: "openai-compatible" } }, "local.baseUrl"],
    [{ local: { ...compatible, baseUrl: "localhost:8080" } }, "local.baseUrl"],
    [{ local: { ...compatible, baseUrl: "http://me:pw@127.0.0.1:1" } }, "local.baseUrl"],
    [{ local: { ...compatible, models: [{ id: "a", cost_per_1k_input: 1 }] } }, "local.models.0"],
    [{ anthropic: { embeddingModel: { id: "a" } } }, "anthropic.embeddingModel"],
    [{ openai: { embeddingModel: { id: "a" } }, google: { embeddingModel: { id: "b" } } }, "google.embeddingModel"],
  ])("%j is refused at %s", (config, path) => {
    expect(providersSchema.safeParse(config).error?.issues.map((issue) => issue.path.join("."))).toEqual([path]);
  });
});

describe("providers", () => {
  test("with none, the error and the list say how to add one", async () => {
    const providers = open(undefined, { OPENAI_API_KEY: " " });
    await expect(providers.find(parseModelRef("openai:gpt-4.1"))).rejects.toThrow(/OPENAI_API_KEY.*"providers"/);
    expect(await providers.list()).toEqual({ providers: [], notes: [expect.stringContaining("OPENAI_API_KEY")] });
  });

  test("the usual variables turn on four vendors, each with priced chat models", async () => {
    await using server = await startModelServer();
    const { providers } = await open({}, server.env).list();
    expect(providers.map(({ name }) => name)).toEqual(["openai", "anthropic", "google", "grok"]);
    for (const { models } of providers) expect(models.length).toBeGreaterThan(3);
    const models = providers.flatMap((provider) => provider.models);
    expect(models.filter(({ id, per1k }) => !per1k?.output || /embedding|whisper|tts/.test(id))).toEqual([]);
    expect(models.find(({ id }) => id === "gpt-4.1-nano")?.per1k).toEqual({ input: 0.0001, output: 0.0004 });
  });

  test("a provider without its key is left out, and says which variable it lacks", async () => {
    const providers = open({ router: { ...compatible, apiKeyEnv: "ROUTER_KEY" } });
    expect(providers.providerNames).toEqual([]);
    await expect(providers.find(parseModelRef("router:a"))).rejects.toMatchObject({
      hint: expect.stringContaining("ROUTER_KEY"),
    });
  });

  test("a key that HTTP cannot carry is refused without being shown", async () => {
    const { notes } = await open({ local: { ...compatible, apiKey: "made-up\nkey" } }).list();
    expect(notes).toEqual([expect.stringContaining("HTTP cannot carry")]);
    expect(notes.join()).not.toContain("made-up");
  });

  test("a vendor's key is not given to another server that speaks its protocol", async () => {
    await using server = await startModelServer();
    const { providerNames } = open({ other: { type: "openai", baseUrl: server.baseUrl } }, server.env);
    expect(providerNames).toContain("openai");
    expect(providerNames).not.toContain("other");
  });

  test("a model with no known price is listed as such and refused, even under a priced model's name", async () => {
    const providers = open({ local: { ...compatible, models: [{ id: "gpt-4.1" }] } });
    expect((await providers.list()).providers[0]?.models).toMatchObject([{ id: "gpt-4.1", per1k: undefined }]);
    await expect(providers.find(parseModelRef("local:gpt-4.1"))).rejects.toThrow("limits.dailySpendUsd");
  });

  test("the config's prices reach any provider, and a provider's own entry wins", async () => {
    const models = [{ id: "own", cost_per_1k_input: 1, cost_per_1k_output: 1 }];
    const prices = { "*": { cost_per_1k_input: 2, cost_per_1k_output: 3 } };
    const { find } = openProviders(providersSchema.parse({ local: { ...compatible, models } }), {}, prices);
    expect((await find(parseModelRef("local:own"))).cost({ input: 1000, output: 1000 })).toBe(2);
    expect((await find(parseModelRef("local:llama3:8b"))).cost({ input: 1000, output: 1000 })).toBe(5);
  });

  test.each([
    "openai:gpt-4.1",
    "openai:gpt-5-pro",
    "anthropic:claude-haiku-4-5",
    "google:gemini-2.5-flash",
    "grok:grok-4.5",
  ])("%s gives an AI SDK model that runs a tool loop", async (name) => {
    await using server = await startModelServer(({ turns, prompt }) =>
      turns.at(-1)?.role === "tool" ? `It is ${prompt}` : { toolCalls: [{ name: "double", input: { n: 21 } }] },
    );
    const model = await open({}, server.env).find(parseModelRef(name));
    const double = tool({
      inputSchema: jsonSchema<{ n: number }>({ type: "object", properties: { n: { type: "number" } } }),
      execute: async ({ n }) => String(n * 2),
    });
    const { text } = await generateText({
      model: await model.languageModel(),
      prompt: "Double 21",
      tools: { double },
      stopWhen: stepCountIs(2),
    });
    expect(text).toBe("It is 42");
  });
});
