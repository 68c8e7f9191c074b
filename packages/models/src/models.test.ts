import { defaultLimits, localCaller } from "@spangate/core";
import { type Store, time } from "@spangate/store";
import { backends, openTestStore, type TestBackend } from "@spangate/store/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createModels, type Models, type Params, parseModelRef, providersSchema } from "./index.ts";
import {
  localProvider,
  type ProviderEntry,
  type Script,
  type ScriptedReply,
  startModelServer,
} from "./testing/index.ts";

const scope = { caller: localCaller, signal: new AbortController().signal };
const KEY = "made-up-local-key";

async function setUp(
  backend: TestBackend,
  script?: Script,
  { cap = 5, ...local }: ProviderEntry & { cap?: number } = {},
) {
  const store = await openTestStore(backend);
  const server = await startModelServer(script);
  onTestFinished(async () => void (await Promise.all([store.close(), server[Symbol.asyncDispose]()])));
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const open = (providers: unknown = { local: localProvider(server, { apiKey: KEY, maxRetries: 0, ...local }) }) =>
    createModels({
      store,
      providers: providersSchema.parse(providers),
      env: server.env,
      limits: { ...defaultLimits, dailySpendUsd: cap },
      log,
    });
  return { store, server, log, open, models: open() };
}

const ask = (models: Models, name = "local:small", params?: Params, signal = scope.signal) =>
  models.answer(
    parseModelRef(name),
    {
      name: "test",
      key: "k",
      params,
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: "Hi" },
      ],
    },
    { ...scope, signal },
  );

const spans = (store: Store) => store.db.selectFrom(store.relation("spans", localCaller).as("s")).selectAll().execute();

const spend = (store: Store) =>
  store.state
    .selectFrom(store.relation("model_spend", localCaller).as("s"))
    .select(["spent_usd", "reserved_usd"])
    .executeTakeFirstOrThrow();

describe("a model call", () => {
  test.each([
    ["openai:gpt-4.1-nano", "authorization", "Bearer made-up-openai-key", 0.0003],
    ["anthropic:claude-haiku-4-5", "x-api-key", "made-up-anthropic-key", 0.0035],
    ["google:gemini-2.5-flash", "x-goog-api-key", "made-up-google-key", 0.00155],
    ["grok:grok-3", "authorization", "Bearer made-up-grok-key", 0.0105],
    ["local:small", "authorization", `Bearer ${KEY}`, 0.002],
  ])("to %s carries its key and parameters, and is priced", async (name, header, key, usd) => {
    const { models, server } = await setUp("sqlite", () => ({ text: "Hello", usage: { input: 1000, output: 500 } }));
    const answer = await ask(models, name, { temperature: 0.25, max_tokens: 777 });
    expect(answer).toMatchObject({ text: "Hello", costUsd: expect.closeTo(usd, 9) });
    expect(server.requests).toMatchObject([
      {
        model: parseModelRef(name).model,
        headers: { [header]: key },
        turns: [
          { role: "system", text: "Be brief." },
          { role: "user", text: "Hi" },
        ],
      },
    ]);
    expect(JSON.stringify(server.requests[0]?.body)).toMatch(/^(?=.*"temperature":0.25)(?=.*[tT]okens":777)/);
  });

  test("warns of a parameter that the provider ignores, and of an answer that was cut", async () => {
    const { models } = await setUp("sqlite", () => ({ truncated: true }));
    const { warnings } = await ask(models, "anthropic:claude-haiku-4-5", { seed: 1 });
    expect(warnings).toEqual([expect.stringContaining("seed"), expect.stringContaining("max_tokens")]);
  });

  test.each<[ScriptedReply, RegExp, boolean]>([
    [{ status: 429, text: "Slow down" }, /local answered HTTP 429: Slow down/, false],
    [{ status: 500, rawBody: "<html>" }, /HTTP 500/, false],
    [{ status: 401, text: `Bad key ${KEY}` }, /HTTP 401: Bad key \[redacted\]/, false],
    [{ status: 307, headers: { location: "/v1/chat/completions" } }, /HTTP 307/, false],
    [{ rawBody: `<html>${KEY}` }, /not a model's answer: <html>\[redacted\]/, true],
    [{ rawBody: '{"choices": []}' }, /not a model's answer/, true],
    [{ rawBody: "" }, /an empty body/, true],
    [{ text: " " }, /empty answer/, true],
    [{ fault: "drop" }, /closed the connection/, true],
    [{ fault: "hang" }, /no answer in 1000 ms \(providers.local.timeoutMs\)/, true],
  ])("that meets %j gives a clear error without the key", async (reply, message, counted) => {
    const { models, store, server, log } = await setUp("sqlite", () => reply, {
      timeoutMs: "fault" in reply && reply.fault === "hang" ? 1000 : 60_000,
    });
    const answer = await ask(models);
    expect(answer.error?.message).toMatch(message);
    expect(server.requests).toHaveLength(1);
    const stored = await spans(store);
    expect(stored).toMatchObject([{ status_code: "ERROR", status_message: answer.error?.message }]);
    expect(JSON.stringify([answer, stored, log.error.mock.calls, log.warn.mock.calls])).not.toContain(KEY);
    const { spent_usd, reserved_usd } = await spend(store);
    expect({ counted: spent_usd > 0, reserved_usd }).toEqual({ counted, reserved_usd: 0 });
  });

  test("whose reply passes the provider's size limit fails naming it, and counts as its worst case", async () => {
    const { models, store } = await setUp("sqlite", () => "x".repeat(500_000), { maxReplyBytes: 100_000 });
    expect((await ask(models)).error).toMatchObject({
      code: "limit",
      message: expect.stringContaining("providers.local.maxReplyBytes"),
    });
    expect((await spend(store)).spent_usd).toBeGreaterThan(0.008);
  });

  test("through the Responses API asks the vendor not to keep the prompt", async () => {
    const { models, server } = await setUp("sqlite");
    for (const name of ["grok:grok-3", "openai:gpt-5-codex", "local:small"]) await ask(models, name);
    expect(server.requests.map(({ body }) => body.store)).toEqual([false, false, undefined]);
  });

  test("pays for reasoning that a server counts only in its total", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1500 };
    const choices = [{ message: { role: "assistant", content: "Hello" }, finish_reason: "stop" }];
    const { models } = await setUp("sqlite", () => ({ rawBody: JSON.stringify({ choices, usage }) }));
    expect(await ask(models)).toMatchObject({ usage: { input: 1000, output: 500 }, costUsd: 0.002 });
  });

  test("keeps an answer's word that happens to be a placeholder key", async () => {
    const { models } = await setUp("sqlite", () => "Try lm-studio.", { apiKey: "lm-studio" });
    expect((await ask(models)).text).toBe("Try lm-studio.");
  });

  test("that the provider's protocol cannot express says so and costs nothing", async () => {
    const { models, store } = await setUp("sqlite");
    const messages = [
      { role: "user", content: "Hi" },
      { role: "system", content: "Late" },
    ] as const;
    const { error } = await models.answer(
      parseModelRef("google:gemini-2.5-flash"),
      { name: "test", key: "k", messages },
      scope,
    );
    expect(error).toMatchObject({ code: "invalid_input", message: expect.stringContaining("system messages") });
    expect(await spend(store)).toEqual({ spent_usd: 0, reserved_usd: 0 });
  });

  test("to a server that is down says so and costs nothing", async () => {
    const gone = await startModelServer();
    await gone[Symbol.asyncDispose]();
    const { models, store } = await setUp("sqlite", undefined, { baseUrl: gone.baseUrl });
    expect((await ask(models)).error?.message).toContain("could not be reached");
    expect(await spend(store)).toEqual({ spent_usd: 0, reserved_usd: 0 });
  });

  test("is tried again no sooner than Retry-After, and makes one span", async () => {
    const arrivals: number[] = [];
    const script = () => (arrivals.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "1" } } : "Hello");
    const { models, store } = await setUp("sqlite", script, { maxRetries: 2 });
    expect((await ask(models)).text).toBe("Hello");
    expect(Number(arrivals[1]) - Number(arrivals[0])).toBeGreaterThan(990);
    expect(await spans(store)).toMatchObject([{ status_code: "OK", attributes: { metadata: { tries: 2 } } }]);
  });

  test.each<[ScriptedReply, number]>([
    [{ status: 503, headers: { "retry-after": "0" } }, 3],
    [{ status: 429, headers: { "retry-after": "3600" } }, 1],
    [{ status: 429, headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }, 1],
    [{ status: 400 }, 1],
    [{ fault: "drop" }, 1],
  ])("that always meets %j is sent %d times", async (reply, times) => {
    const { models, server } = await setUp("sqlite", () => reply, { maxRetries: 2 });
    expect((await ask(models)).error?.code).toBe("upstream");
    expect(server.requests).toHaveLength(times);
  });

  test("waits its turn when the provider's concurrency is used up", async () => {
    let open = 0;
    let most = 0;
    const full = Promise.withResolvers<void>();
    const script = async () => {
      most = Math.max(most, ++open);
      if (open === 3) setTimeout(full.resolve, 50);
      await full.promise;
      open--;
      return "Hello";
    };
    const { models } = await setUp("sqlite", script, { concurrency: 3 });
    await Promise.all(Array.from({ length: 9 }, () => ask(models)));
    expect(most).toBe(3);
  });

  test.each([null, { input: 0, output: 0 }, { input: -900, output: -900 }])(
    "with the usage %j is not free",
    async (usage) => {
      const { models, store } = await setUp("sqlite", () => ({ usage }));
      const { costUsd = 0, warnings } = await ask(models);
      expect(costUsd).toBeGreaterThan(0);
      expect(warnings).toEqual([expect.stringContaining("upper bounds")]);
      expect((await spend(store)).spent_usd).toBeCloseTo(costUsd, 9);
    },
  );

  test("that is cancelled still leaves a span", async () => {
    const abort = new AbortController();
    const { models, store } = await setUp("sqlite", () => {
      abort.abort();
      return { fault: "hang" };
    });
    await expect(ask(models, "local:small", {}, abort.signal)).rejects.toMatchObject({ name: "AbortError" });
    expect(await spans(store)).toMatchObject([{ status_message: "The call was cancelled." }]);
  });
});

describe.each(backends)("spend on %s", (backend) => {
  const dime = [{ id: "small", cost_per_1k_input: 0, cost_per_1k_output: 0.1 }];
  const thousand = { max_tokens: 1000 };

  test("a call is a span with its cost, in a project of its own", async () => {
    const { models, store } = await setUp(backend, () => ({ text: "Hel\0lo", usage: { input: 1000, output: 500 } }));
    await ask(models);
    expect(await spans(store)).toMatchObject([
      {
        project: "spangate-models",
        span_kind: "LLM",
        provider: "local",
        model: "small",
        input: "Hi",
        output: "Hel\uFFFDlo",
        input_tokens: 1000,
        output_tokens: 500,
        cost_usd: 0.002,
      },
    ]);
  });

  test("parallel calls from two services cannot overrun the cap, nor can a later one", async () => {
    const script = () => ({ usage: { input: 1, output: 1000 }, delayMs: 20 });
    const { models, open, server, store } = await setUp(backend, script, { models: dime, cap: 0.3 });
    const second = open();
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, n) => ask(n % 2 ? models : second, undefined, thousand)),
    );
    expect(answers.filter(({ error }) => error?.code === "limit")).toHaveLength(17);
    expect((await ask(open(), undefined, thousand)).error?.message).toContain("limits.dailySpendUsd");
    expect(server.requests).toHaveLength(3);
    expect(await spend(store)).toEqual({ spent_usd: 0.3, reserved_usd: 0 });
  });

  test("calls whose worst cases do not fit together take turns instead of failing", async () => {
    const script = () => ({ text: "Hello", usage: { input: 1, output: 10 } });
    const { models } = await setUp(backend, script, { models: dime, cap: 0.15 });
    const answers = await Promise.all(Array.from({ length: 5 }, () => ask(models, undefined, thousand)));
    expect(answers.map(({ text }) => text)).toEqual(Array(5).fill("Hello"));
  });

  test("a reservation lost in a crash counts for its day only", async () => {
    const { models, store } = await setUp(backend, undefined, { models: dime, cap: 0.15 });
    const lost = { spent_nano_usd: 0, reserved_nano_usd: 1e8, reserved_until: time("2020-01-01") };
    await store.state
      .insertInto("model_spend")
      .values({ day: time().iso.slice(0, 10), ...lost })
      .execute();
    expect((await ask(models, undefined, thousand)).error?.code).toBe("limit");
    await store.state.updateTable("model_spend").set({ day: "2020-01-01" }).execute();
    expect((await ask(models, undefined, thousand)).error).toBeUndefined();
  });
});

describe("embeddings", () => {
  const embeddingModel = { id: "vectors", cost_per_1k_input: 0.01 };
  const texts = Array.from({ length: 97 }, (_, n) => (n % 96 === 0 ? "red apples" : `text ${n}`));

  test.each([
    ["openai", { id: "text-embedding-3-small" }],
    ["google", { id: "gemini-embedding-001" }],
    ["local", embeddingModel],
  ])("from %s come in order, in batches, and count as spend", async (name, embeddingModel) => {
    const { open, server, store } = await setUp("sqlite");
    const models = open({ [name]: { ...(name === "local" && localProvider(server)), embeddingModel } });
    const vectors = await models.embed({ texts, key: "k" }, scope);
    expect(vectors).toHaveLength(97);
    expect(vectors[96]).toEqual(vectors[0]);
    expect(vectors[1]).not.toEqual(vectors[0]);
    const stored = await spans(store);
    expect(stored.map((span) => span.span_kind)).toEqual(["EMBEDDING", "EMBEDDING"]);
    const { spent_usd } = await spend(store);
    expect(spent_usd).toBeGreaterThan(0);
    expect(stored.reduce((sum, span) => sum + Number(span.cost_usd), 0)).toBeCloseTo(spent_usd, 8);
  });

  test("are refused past the cap, and when the provider sends too few", async () => {
    const { models } = await setUp("sqlite", () => ({ vectors: [[1, 0]] }), { embeddingModel, cap: 0.001 });
    await expect(models.embed({ texts, key: "k" }, scope)).rejects.toMatchObject({ code: "limit" });
    await expect(models.embed({ texts: ["a", "b"], key: "k" }, scope)).rejects.toThrow("2 vectors");
  });
});
