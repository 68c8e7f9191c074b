import { defineTool, type Tool } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { deleted, identifier } from "../records/identify.ts";
import { newestFirst, pagingInput } from "../records/paging.ts";
import { storedName, storedObject } from "../records/storable.ts";
import { findPrompt, findPromptVersion, shownVersion, showVersion, versionById } from "./find.ts";
import { tagTools } from "./tags.ts";
import { promptMessage, renderMessages } from "./template.ts";
import { upsertPrompt } from "./upsert.ts";

const onePrompt = z.strictObject({ prompt_identifier: identifier.describe("Name or id") });
const oneVersion = onePrompt.extend({ tag: storedName.optional(), version_id: identifier.optional() });

const listPrompts = defineTool({
  name: "listPrompts",
  summary: "List the prompts, newest first. A prompt is a versioned template with its model and settings.",
  effect: "read",
  input: z.strictObject(pagingInput(100)),
  output: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      description: z.string().nullable(),
      source_prompt_id: z.string().nullable(),
    }),
  ),
  async run(paging, { store }: ToolContext) {
    const query = store.db.selectFrom("prompts").select(["id", "name", "description", "source_prompt_id"]);
    return (await newestFirst(query, paging, "Prompt")).map((prompt) => ({
      ...prompt,
      id: globalId("Prompt", prompt.id),
      source_prompt_id: prompt.source_prompt_id === null ? null : globalId("Prompt", prompt.source_prompt_id),
    }));
  },
});

function versionGetter(name: string, summary: string, input: typeof onePrompt | typeof oneVersion): Tool<ToolContext> {
  return defineTool({
    name,
    summary,
    effect: "read",
    input,
    output: shownVersion,
    run: async (choice, { store }: ToolContext) => showVersion(await findPromptVersion(store.db, choice)),
  });
}

const getPromptVersion = defineTool({
  name: "getPromptVersion",
  summary: "Get a prompt version by its id.",
  effect: "read",
  input: z.strictObject({ prompt_version_id: identifier }),
  output: shownVersion,
  run: async ({ prompt_version_id }, { store }: ToolContext) =>
    showVersion(await versionById(store.db, prompt_version_id, "prompt_version_id")),
});

const listPromptVersions = defineTool({
  name: "listPromptVersions",
  summary: "List a prompt's versions, newest first.",
  effect: "read",
  input: onePrompt.extend(pagingInput(100)),
  output: z.array(shownVersion),
  async run(input, { store: { db } }: ToolContext) {
    const promptId = await findPrompt(db, input.prompt_identifier);
    const query = db.selectFrom("prompt_versions").selectAll().where("prompt_id", "=", promptId);
    return (await newestFirst(query, input, "PromptVersion")).map(showVersion);
  },
});

const renderPrompt = defineTool({
  name: "renderPrompt",
  summary: "Fill a prompt's template with variables, giving chat messages. A missing variable is an error.",
  effect: "read",
  input: oneVersion.partial().extend({ variables: z.record(z.string(), z.unknown()).default({}) }),
  output: z.object({
    messages: z.array(promptMessage),
    version_id: z.string(),
    model_provider: z.string(),
    model_name: z.string(),
    invocation_parameters: storedObject,
  }),
  async run({ variables, ...choice }, { store }: ToolContext) {
    const version = await findPromptVersion(store.db, choice);
    const { id, model_provider, model_name, invocation_parameters } = showVersion(version);
    const messages = renderMessages(version, variables);
    return { messages, version_id: id, model_provider, model_name, invocation_parameters };
  },
});

const deletePrompt = defineTool({
  name: "deletePrompt",
  summary: "Delete a prompt with all its versions and tags.",
  effect: "delete",
  input: onePrompt,
  output: z.object({ id: z.string(), name: z.string() }),
  async run({ prompt_identifier }, { store }: ToolContext) {
    const db = store.writable();
    const id = await findPrompt(db, prompt_identifier);
    const { name } = await db
      .deleteFrom("prompts")
      .where("id", "=", id)
      .returning("name")
      .executeTakeFirstOrThrow(deleted("Prompt"));
    return { id: globalId("Prompt", id), name };
  },
});

export const promptTools = [
  listPrompts,
  versionGetter("getPrompt", "Get a prompt's version by tag or version id, else its latest.", oneVersion),
  versionGetter("getLatestPrompt", "Get a prompt's latest version: template, model and settings.", onePrompt),
  versionGetter("getPromptByIdentifier", "Get the latest version of the prompt with this name or id.", onePrompt),
  getPromptVersion,
  listPromptVersions,
  upsertPrompt,
  renderPrompt,
  ...tagTools,
  deletePrompt,
];
