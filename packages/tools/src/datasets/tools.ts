import { defineTool, ToolError } from "@spangate/core";
import { json } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { identifier, newName } from "../records/identify.ts";
import {
  badCursor,
  cursorInput,
  cutPage,
  newestFirst,
  nextCursorOutput,
  pagingInput,
  readCursor,
} from "../records/paging.ts";
import { storedObject, storedText } from "../records/storable.ts";
import { appendExamples, appended } from "./append.ts";
import { markSynthetic, newExample, splitNames } from "./example.ts";
import { type Dataset, datasetChoice, findDataset, findDatasetVersion, latestDatasetVersion } from "./find.ts";
import { addSpansToDataset } from "./from-spans.ts";
import { countExamples, readExamples } from "./read.ts";
import { reviseTools } from "./revise.ts";
import { findSplits } from "./splits.ts";
import { changeDataset, changeInput } from "./versions.ts";

export type { NewExample } from "./example.ts";

/** The readers and writers of CSV and JSON Lines, which only the command line needs. */
export const loadExampleFiles = (): Promise<typeof import("./files/index.ts")> => import("./files/index.ts");

const shownDataset = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  metadata: storedObject,
  created_at: z.string(),
  updated_at: z.string(),
});

function showDataset(dataset: Dataset): z.output<typeof shownDataset> {
  const { id, name, description, metadata, created_at, updated_at } = dataset;
  return { id: globalId("Dataset", id), name, description, metadata, created_at, updated_at };
}

const listDatasets = defineTool({
  name: "listDatasets",
  summary: "List the datasets, newest first. A dataset holds versioned examples: input, expected output, metadata.",
  effect: "read",
  input: z.strictObject(pagingInput(500)),
  output: z.array(shownDataset),
  run: async (paging, { store }: ToolContext) =>
    (await newestFirst(store.db.selectFrom("datasets").selectAll(), paging, "Dataset")).map(showDataset),
});

const getDataset = defineTool({
  name: "getDataset",
  summary: "Get a dataset with its latest version and its number of examples.",
  effect: "read",
  input: datasetChoice,
  output: shownDataset.extend({ version_id: z.string().nullable(), example_count: z.int() }),
  async run(choice, { store: { db } }: ToolContext) {
    const dataset = await findDataset(db, choice);
    const version = await latestDatasetVersion(db, dataset.id);
    return {
      ...showDataset(dataset),
      version_id: version ? globalId("DatasetVersion", version.id) : null,
      example_count: version ? await countExamples(db, version) : 0,
    };
  },
});

const listDatasetVersions = defineTool({
  name: "listDatasetVersions",
  summary: "List a dataset's versions, newest first.",
  effect: "read",
  input: datasetChoice.extend(pagingInput(500)),
  output: z.array(z.object({ id: z.string(), description: z.string().nullable(), created_at: z.string() })),
  async run(input, { store: { db } }: ToolContext) {
    const { id } = await findDataset(db, input);
    const query = db
      .selectFrom("dataset_versions")
      .select(["id", "description", "created_at"])
      .where("dataset_id", "=", id);
    const versions = await newestFirst(query, input, "DatasetVersion");
    return versions.map((version) => ({ ...version, id: globalId("DatasetVersion", version.id) }));
  },
});

const getDatasetExamples = defineTool({
  name: "getDatasetExamples",
  summary: "Get a dataset's examples as they were at any version, by default the latest.",
  effect: "read",
  input: datasetChoice.extend({ version_id: identifier.optional(), splits: splitNames.optional(), ...cursorInput }),
  output: z.object({
    dataset_id: z.string(),
    version_id: z.string(),
    examples: z.array(
      z.object({
        id: z.string(),
        input: storedObject,
        output: storedObject,
        metadata: storedObject,
        updated_at: z.string(),
        splits: z.array(z.string()).optional(),
      }),
    ),
    nextCursor: nextCursorOutput,
  }),
  async run({ limit, cursor, ...input }, { store: { db } }: ToolContext) {
    const dataset = await findDataset(db, input);
    // The cursor holds the version, so that a change between two pages cannot mix two versions.
    const [pinned, after] = readCursor(cursor);
    const version = await findDatasetVersion(db, dataset, input.version_id ?? pinned);
    if (pinned !== undefined && pinned !== version.id) throw badCursor("a nextCursor of the same version");
    const splitIds = await findSplits(db, input.splits);
    const found = await readExamples(db, version, { splitIds, after, limit: limit && limit + 1 });
    const { page, nextCursor } = cutPage(found, limit, (last) => [version.id, last.id]);
    return {
      dataset_id: globalId("Dataset", dataset.id),
      version_id: globalId("DatasetVersion", version.id),
      examples: page.map((example) => ({ ...example, id: globalId("DatasetExample", example.id) })),
      nextCursor,
    };
  },
});

const createDataset = defineTool({
  name: "createDataset",
  summary: "Create a dataset, with or without its first examples.",
  effect: "write",
  input: z.strictObject({
    name: newName("Dataset"),
    description: storedText.optional(),
    metadata: storedObject.optional(),
    examples: z.array(newExample).default([]),
    if_exists: z.enum(["fail", "append"]).default("fail").describe("append adds the examples to the existing dataset"),
  }),
  output: shownDataset.extend(appended.shape),
  run: async ({ name, description, metadata = {}, examples, if_exists }, { store }: ToolContext) =>
    store
      .writable()
      .transaction()
      .execute(async (db) => {
        const { id } = await db
          .insertInto("datasets")
          .values({ name, description, metadata: json(metadata) })
          // An update that changes nothing still holds the row, as every writer of a dataset must.
          .onConflict((row) =>
            if_exists === "append" ? row.column("name").doUpdateSet({ name }) : row.column("name").doNothing(),
          )
          .returning("id")
          .executeTakeFirstOrThrow(
            () =>
              new ToolError(
                "conflict",
                `name: a dataset is already named "${name}".`,
                'Choose another name, or pass if_exists: "append".',
              ),
          );
        const result = await appendExamples(db, await findDataset(db, { dataset_id: id }), examples);
        const message = examples.length > 0 ? result.message : "The dataset is ready for examples";
        return { ...showDataset(await findDataset(db, { dataset_id: id })), ...result, message };
      }),
});

const addDatasetExamples = defineTool({
  name: "addDatasetExamples",
  summary:
    "Add examples to a dataset as a new version, marked as synthetic. Exact duplicates are reported and skipped.",
  effect: "write",
  input: changeInput.extend({
    examples: z.array(newExample).min(1).describe("Give one that is real the metadata {synthetic: false}"),
  }),
  output: appended,
  run: async (input, { store }: ToolContext) =>
    changeDataset(store.writable(), input, (db, dataset) =>
      appendExamples(db, dataset, input.examples.map(markSynthetic), input.version_description),
    ),
});

const deleteDataset = defineTool({
  name: "deleteDataset",
  summary: "Delete a dataset with all its versions, examples and experiments.",
  effect: "delete",
  input: datasetChoice,
  output: z.object({ id: z.string(), name: z.string(), deleted_experiments: z.int() }),
  run: async (choice, { store }: ToolContext) =>
    changeDataset(store.writable(), choice, async (db, { id, name }) => {
      const experiments = await db.deleteFrom("experiments").where("dataset_id", "=", id).returning("id").execute();
      await db.deleteFrom("datasets").where("id", "=", id).execute();
      return { id: globalId("Dataset", id), name, deleted_experiments: experiments.length };
    }),
});

export const datasetTools = [
  listDatasets,
  getDataset,
  listDatasetVersions,
  getDatasetExamples,
  createDataset,
  addDatasetExamples,
  addSpansToDataset,
  ...reviseTools,
  deleteDataset,
];
