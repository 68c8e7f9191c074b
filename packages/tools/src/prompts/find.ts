import { didYouMean, ToolError } from "@spangate/core";
import type { Database, Selectable } from "@spangate/store";
import { z } from "zod";
import { globalId, rowidOf } from "../global-id.ts";
import type { Db } from "../records/db.ts";
import { type Identifier, identify, rowidOrNone } from "../records/identify.ts";
import { storedObject } from "../records/storable.ts";
import { type PromptTemplate, promptTemplate, templateFormat } from "./template.ts";

type VersionRow = Selectable<Database["prompt_versions"]>;
export type PromptVersion = Omit<VersionRow, "template"> & { readonly template: PromptTemplate };

export interface VersionChoice {
  readonly prompt_identifier?: Identifier;
  readonly tag?: string;
  readonly version_id?: Identifier;
}

export function findPrompt(db: Db, value: Identifier): Promise<number> {
  return identify(db, "Prompt", { field: "prompt_identifier", value, digits: "name, else id" });
}

/** The version with this id or tag, else the latest. A version's own id also works as the prompt's identifier. */
export async function findPromptVersion(db: Db, choice: VersionChoice): Promise<PromptVersion> {
  const { prompt_identifier: prompt, tag, version_id } = choice;
  if (tag !== undefined && version_id !== undefined) {
    throw new ToolError("invalid_input", "tag and version_id both choose a version.", "Pass one of them.");
  }
  if (prompt === undefined) {
    if (version_id === undefined) throw new ToolError("invalid_input", "Pass prompt_identifier or version_id.");
    return versionById(db, version_id, "version_id");
  }
  const isVersionId = !/^\d+$/.test(String(prompt)) && rowidOf("PromptVersion", prompt) !== undefined;
  if (isVersionId && tag === undefined && version_id === undefined) return versionById(db, prompt, "prompt_identifier");

  const promptId = await findPrompt(db, prompt);
  if (tag !== undefined) return versionById(db, await taggedVersion(db, promptId, tag), "tag");
  const version =
    version_id === undefined ? await latestVersion(db, promptId) : await versionById(db, version_id, "version_id");
  if (version?.prompt_id === promptId) return version;
  throw new ToolError(
    "not_found",
    version ? `version_id: ${version_id} is not a version of "${prompt}".` : `The prompt "${prompt}" has no version.`,
    "Look with listPromptVersions.",
  );
}

export async function latestVersion(db: Db, promptId: number): Promise<PromptVersion | undefined> {
  const versions = db.selectFrom("prompt_versions").selectAll().where("prompt_id", "=", promptId);
  return (await versions.orderBy("id", "desc").limit(1).executeTakeFirst()) as PromptVersion | undefined;
}

export async function versionById(db: Db, id: Identifier, field: string): Promise<PromptVersion> {
  const rowid = rowidOrNone("PromptVersion", id);
  const version = await db.selectFrom("prompt_versions").selectAll().where("id", "=", rowid).executeTakeFirst();
  if (version) return version as PromptVersion;
  throw new ToolError("not_found", `${field}: no prompt version is "${id}".`, "Look with listPromptVersions.");
}

async function taggedVersion(db: Db, promptId: number, tag: string): Promise<number> {
  const tags = await db
    .selectFrom("prompt_version_tags")
    .select(["name", "prompt_version_id"])
    .where("prompt_id", "=", promptId)
    .execute();
  const found = tags.find(({ name }) => name === tag);
  if (found) return found.prompt_version_id;
  const names = tags.map(({ name }) => name);
  throw new ToolError(
    "not_found",
    `No version of this prompt has the tag "${tag}".`,
    `${didYouMean(tag, names)}Set it with addPromptVersionTag.`,
  );
}

export const shownVersion = z.object({
  id: z.string(),
  prompt_id: z.string(),
  description: z.string().nullable(),
  model_provider: z.string(),
  model_name: z.string(),
  template: promptTemplate,
  template_type: z.enum(["CHAT", "STR"]),
  template_format: templateFormat,
  invocation_parameters: storedObject,
  tools: storedObject.optional(),
  response_format: storedObject.optional(),
  metadata: storedObject,
  created_at: z.string(),
});

export function showVersion(row: VersionRow): z.output<typeof shownVersion> {
  return {
    id: globalId("PromptVersion", row.id),
    prompt_id: globalId("Prompt", row.prompt_id),
    description: row.description,
    model_provider: row.model_provider,
    model_name: row.model_name,
    template: row.template as PromptTemplate,
    template_type: row.template_type,
    template_format: row.template_format,
    invocation_parameters: row.invocation_parameters,
    tools: row.tools ?? undefined,
    response_format: row.response_format ?? undefined,
    metadata: row.metadata,
    created_at: row.created_at,
  };
}
