import { defineTool } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { identifier } from "../records/identify.ts";
import { newestFirst, pagingInput } from "../records/paging.ts";
import { storedName, storedText } from "../records/storable.ts";
import { findPromptVersion, shownVersion, showVersion, versionById } from "./find.ts";

const getPromptVersionByTag = defineTool({
  name: "getPromptVersionByTag",
  summary: "Get the version of a prompt that a tag names.",
  effect: "read",
  input: z.strictObject({ prompt_identifier: identifier, tag_name: storedName }),
  output: shownVersion,
  run: async ({ prompt_identifier, tag_name }, { store }: ToolContext) =>
    showVersion(await findPromptVersion(store.db, { prompt_identifier, tag: tag_name })),
});

const shownTag = z.object({ id: z.string(), name: z.string(), description: z.string().nullable() });

const listPromptVersionTags = defineTool({
  name: "listPromptVersionTags",
  summary: "List the tags of one prompt version.",
  effect: "read",
  input: z.strictObject({ prompt_version_id: identifier, ...pagingInput(100) }),
  output: z.array(shownTag),
  async run(input, { store: { db } }: ToolContext) {
    const version = await versionById(db, input.prompt_version_id, "prompt_version_id");
    const query = db
      .selectFrom("prompt_version_tags")
      .select(["id", "name", "description"])
      .where("prompt_version_id", "=", version.id);
    const tags = await newestFirst(query, input, "PromptVersionTag");
    return tags.map((tag) => ({ ...tag, id: globalId("PromptVersionTag", tag.id) }));
  },
});

const addPromptVersionTag = defineTool({
  name: "addPromptVersionTag",
  summary: "Point a tag at a prompt version, moving it from any other version of that prompt.",
  effect: "write",
  input: z.strictObject({
    prompt_version_id: identifier,
    name: storedName.describe("e.g. production"),
    description: storedText.optional(),
  }),
  output: shownTag.extend({ prompt_version_id: z.string(), message: z.string() }),
  async run({ prompt_version_id, name, description }, { store }: ToolContext) {
    const db = store.writable();
    const version = await versionById(db, prompt_version_id, "prompt_version_id");
    const target = { prompt_version_id: version.id, description };
    const tag = await db
      .insertInto("prompt_version_tags")
      .values({ ...target, prompt_id: version.prompt_id, name })
      .onConflict((row) => row.columns(["prompt_id", "name"]).doUpdateSet(target))
      .returning(["id", "name", "description"])
      .executeTakeFirstOrThrow();
    return {
      ...tag,
      id: globalId("PromptVersionTag", tag.id),
      prompt_version_id: globalId("PromptVersion", version.id),
      message: `Successfully added tag "${name}" to the prompt version`,
    };
  },
});

export const tagTools = [getPromptVersionByTag, listPromptVersionTags, addPromptVersionTag];
