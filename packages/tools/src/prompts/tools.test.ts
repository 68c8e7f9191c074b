import { backends } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openTestTools, type TestTools } from "../testing/index.ts";
import { promptTools } from "./tools.ts";

describe.each(backends)("prompts on %s", (backend) => {
  let tools: TestTools<never>;
  beforeAll(async () => {
    tools = await openTestTools(backend, promptTools);
  });
  afterAll(() => tools[Symbol.asyncDispose]());
  const call = (name, input?) => tools.call(name, input);

  test("a chat prompt reads back the same through every getter, under its name as given", async () => {
    const messages = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Sum up this {{topic}} article:\n\n{{article}}" },
    ];
    const saved = await call("upsert-prompt", {
      name: "article-summarizer",
      description: "Shortens articles",
      version_description: "Initial version",
      template: messages,
      model_name: "gpt-3.5-turbo",
    });
    const version = {
      id: saved.id,
      prompt_id: "UHJvbXB0OjE=",
      description: "Initial version",
      model_provider: "OPENAI",
      model_name: "gpt-3.5-turbo",
      template: { type: "chat", messages },
      template_type: "CHAT",
      template_format: "MUSTACHE",
      invocation_parameters: { type: "openai", openai: { temperature: 0.7 } },
      metadata: {},
      created_at: expect.stringMatching(/^\d{4}-.*Z$/),
    };
    expect(await call("list-prompts")).toEqual([
      { name: "article-summarizer", description: "Shortens articles", source_prompt_id: null, id: saved.prompt_id },
    ]);
    for (const prompt_identifier of ["article-summarizer", saved.prompt_id, 1, "1"]) {
      for (const tool of ["get-prompt", "get-latest-prompt", "get-prompt-by-identifier"]) {
        expect(await call(tool, { prompt_identifier })).toEqual(version);
      }
      expect(await call("list-prompt-versions", { prompt_identifier })).toEqual([version]);
    }
    expect(await call("get-prompt-version", { prompt_version_id: saved.id })).toEqual(version);
    const variables = { topic: "R&D", article: "<p>" };
    expect((await call("renderPrompt", { prompt_identifier: "article-summarizer", variables })).messages).toEqual([
      messages[0],
      { role: "user", content: "Sum up this R&D article:\n\n<p>" },
    ]);
  });

  test("a string is one user message, and a new version keeps the settings and the old version", async () => {
    const name = "email_generator";
    const first = await call("upsertPrompt", { name, template: "Mail {to}", template_format: "F_STRING" });
    expect(first).toMatchObject({ model_name: "gpt-4", message: `Successfully created prompt "${name}"` });
    expect(first.template.messages).toEqual([{ role: "user", content: "Mail {to}" }]);
    const settings = { model_provider: "ANTHROPIC", model_name: "claude", temperature: 0, tools: { type: "tools" } };
    await call("upsertPrompt", { name, template: first.template, ...settings });
    expect(await call("upsertPrompt", { name, template: "Write to {to}" })).toMatchObject({
      model_name: "claude",
      template_format: "F_STRING",
      tools: { type: "tools" },
      invocation_parameters: { type: "anthropic", anthropic: { temperature: 0, max_tokens: 1000 } },
    });
    expect(first).toMatchObject(await call("getPrompt", { prompt_identifier: name, version_id: first.id }));
  });

  test("a tag names one version of its own prompt, and moves", async () => {
    const [first, second, other] = [
      await call("upsertPrompt", { name: "tagged", template: "1" }),
      await call("upsertPrompt", { name: "tagged", template: "2" }),
      await call("upsertPrompt", { name: "other", template: "3" }),
    ];
    await call("add-prompt-version-tag", { prompt_version_id: second.id, name: "production", description: "Live" });
    await call("addPromptVersionTag", { prompt_version_id: other.id, name: "production" });
    await call("addPromptVersionTag", { prompt_version_id: first.id, name: "production" });
    const live = await call("get-prompt-version-by-tag", { prompt_identifier: "tagged", tag_name: "production" });
    expect(live.id).toBe(first.id);
    expect(await call("list-prompt-version-tags", { prompt_version_id: first.id })).toEqual([
      { id: expect.any(String), name: "production", description: "Live" },
    ]);
    expect(await call("listPromptVersionTags", { prompt_version_id: second.id })).toEqual([]);
    await expect(call("getPrompt", { prompt_identifier: "tagged", version_id: other.id })).rejects.toThrow(
      "is not a version of",
    );
    await expect(call("getPrompt", { prompt_identifier: "tagged", tag: "prod" })).rejects.toMatchObject({
      code: "not_found",
      hint: expect.stringContaining("production"),
    });
  });

  test("racing writers lose no version, and the list is whole unless the caller pages", async () => {
    const templates = Array.from({ length: 105 }, (_, index) => `v${index}`);
    await Promise.all(templates.map((template) => call("upsertPrompt", { name: "raced", template })));
    const all = await call("listPromptVersions", { prompt_identifier: "raced" });
    expect(all.map((version) => version.template.messages[0].content).sort()).toEqual(templates.sort());
    const page = await call("listPromptVersions", { prompt_identifier: "raced", limit: 100 });
    const rest = await call("listPromptVersions", { prompt_identifier: "raced", limit: 100, cursor: page.at(-1).id });
    expect([page.length, [...page, ...rest]]).toEqual([100, all]);
  });

  test("a name made of digits wins over a row id, and a number is always the id", async () => {
    const named = await call("upsertPrompt", { name: "1", template: "digits" });
    expect((await call("getPrompt", { prompt_identifier: "1" })).id).toBe(named.id);
    expect((await call("getPrompt", { prompt_identifier: 1 })).id).not.toBe(named.id);
  });

  test.each([
    [{ name: " " }, "name: It is empty"],
    [{ name: "UHJvbXB0OjE=" }, "name: It has the form of an id"],
    [{ template: "{{#open}}" }, "template is not a valid MUSTACHE template"],
    [{ template: [{ role: "robot", content: "" }] }, "[0].role"],
    [{ template: "a\0" }, "template: It holds a NUL"],
    [{ temperature: "hot" }, "temperature"],
  ])("%j is refused and saves nothing", async (fields, message) => {
    await expect(call("upsertPrompt", { name: "bad", template: "ok", ...fields })).rejects.toThrow(message);
    expect(await call("listPrompts")).not.toContainEqual(expect.objectContaining({ name: "bad" }));
  });

  test("deleting takes the versions along, and their ids are not used again", async () => {
    const old = await call("upsertPrompt", { name: "gone", template: "x" });
    await call("addPromptVersionTag", { prompt_version_id: old.id, name: "production" });
    await call("deletePrompt", { prompt_identifier: "gone" });
    await call("upsertPrompt", { name: "gone", template: "y" });
    await expect(call("getPromptVersion", { prompt_version_id: old.id })).rejects.toMatchObject({ code: "not_found" });
  });
});
