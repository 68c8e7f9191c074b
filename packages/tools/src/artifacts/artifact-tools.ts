import { isUtf8 } from "node:buffer";
import { defineTool } from "@spangate/core";
import { json, time } from "@spangate/store";
import { z } from "zod";
import { limitInput } from "../evaluations/inputs.ts";
import { contentFields } from "../records/content.ts";
import { storedName } from "../records/storable.ts";
import type { ArtifactContext } from "./context.ts";
import { artifactType, documentFields, toDocument } from "./document.ts";
import {
  artifactNotFound,
  artifactOutput,
  insertArtifact,
  listArtifactRecords,
  ownedBy,
  readArtifact,
  withUrl,
} from "./records.ts";
import { runExpiry } from "./runs.ts";

const runId = z.guid("Expected a UUID, such as invokeAgent's runId").toLowerCase();

const listArtifacts = defineTool({
  name: "listArtifacts",
  aliases: ["phoenix_list_artifacts"],
  summary: "List your artifacts, newest first: one for each agent run that made a document, and for each upload.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    artifact_type: artifactType.optional(),
    source: z.enum(["agent", "uploaded", "all"]).default("all"),
    run_id: runId.optional(),
    limit: limitInput(50, 200),
    offset: z.int().min(0).max(10_000).default(0),
  }),
  output: z.array(artifactOutput),
  run: ({ source, limit, offset, ...filter }, context: ArtifactContext) =>
    listArtifactRecords(context, { ...filter, source: source === "all" ? undefined : source }, { limit, offset }),
});

const getArtifact = defineTool({
  name: "getArtifact",
  aliases: ["phoenix_get_artifact"],
  summary: "Get an artifact with its content, by its id or its run's.",
  effect: "read",
  projectScoped: true,
  input: z
    .strictObject({ artifact_id: storedName.optional(), run_id: runId.optional() })
    .refine(({ artifact_id, run_id }) => artifact_id ?? run_id, "Give artifact_id or run_id"),
  output: artifactOutput.extend({ content_type: z.string(), ...contentFields }),
  async run({ artifact_id, run_id }, context: ArtifactContext) {
    const found = await readArtifact(context.store.state, context.caller, { id: artifact_id, run_id });
    const isText = /^text\/|(json|xml)$/.test(found.content_type) && isUtf8(found.content);
    const content = Buffer.from(found.content).toString(isText ? "utf8" : "base64");
    return { ...withUrl(found, context), content, encoding: isText ? ("text" as const) : ("base64" as const) };
  },
});

const uploadArtifact = defineTool({
  name: "uploadArtifact",
  aliases: ["phoenix_upload_artifact"],
  summary: "Keep a document, such as an HTML report, as an artifact with a URL that a person can open.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject(documentFields),
  output: artifactOutput,
  async run(input, context: ArtifactContext) {
    const document = toDocument(input, context.limits);
    const [run_id, owner_id, now] = [crypto.randomUUID(), context.caller.id, time()];
    const times = { created_at: now, started_at: now, finished_at: now, expires_at: runExpiry(document) };
    const row = await context.store.state.transaction().execute(async (transaction) => {
      await transaction
        .insertInto("agent_runs")
        .values({ id: run_id, owner_id, status: "succeeded", inputs: json({}), errors: json([]), ...times })
        .execute();
      return insertArtifact(transaction, { run_id, owner_id, source: "uploaded" }, document);
    });
    return withUrl(row, context);
  },
});

const deleteArtifact = defineTool({
  name: "deleteArtifact",
  summary: "Delete an artifact, with the record of its run.",
  effect: "delete",
  projectScoped: true,
  input: z.strictObject({ artifact_id: storedName }),
  output: z.object({ id: z.string(), deleted: z.literal(true) }),
  async run({ artifact_id: id }, { store, caller }: ArtifactContext) {
    const run = store.state
      .selectFrom("artifacts")
      .select("run_id")
      .where((row) => row.and({ id, ...ownedBy(caller) }));
    await store.state
      .deleteFrom("agent_runs")
      .where("id", "in", run)
      .returning("id")
      .executeTakeFirstOrThrow(artifactNotFound);
    return { id, deleted: true as const };
  },
});

export const documentTools = [listArtifacts, getArtifact, uploadArtifact, deleteArtifact];
