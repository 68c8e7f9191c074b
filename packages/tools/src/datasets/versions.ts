import { insertMany, json, time } from "@spangate/store";
import { z } from "zod";
import { globalId } from "../global-id.ts";
import type { Db } from "../records/db.ts";
import { deleted } from "../records/identify.ts";
import { storedText } from "../records/storable.ts";
import type { Content } from "./example.ts";
import { type Dataset, type DatasetChoice, datasetChoice, findDataset } from "./find.ts";

export const changeInput = datasetChoice.extend({ version_description: storedText.optional() });

/**
 * Runs one change in a transaction that holds the dataset's row. Writers take turns, so versions commit in the order of
 * their ids and a version's examples never change once it has been read.
 */
export function changeDataset<Result>(
  db: Db,
  choice: DatasetChoice,
  change: (db: Db, dataset: Dataset) => Promise<Result>,
): Promise<Result> {
  return db.transaction().execute(async (trx) => {
    const { id } = await findDataset(trx, choice);
    const dataset = await trx
      .updateTable("datasets")
      .set(({ ref }) => ({ description: ref("description") }))
      .where("id", "=", id)
      .returningAll()
      .executeTakeFirstOrThrow(deleted("Dataset"));
    return change(trx, dataset);
  });
}

export interface Revision extends Content {
  readonly exampleId: number;
  readonly kind: "CREATE" | "PATCH" | "DELETE";
  readonly fingerprint: string;
}

/** Saves the revisions as the dataset's next version, and gives its id. */
export async function addVersion(
  db: Db,
  dataset: Dataset,
  revisions: readonly Revision[],
  description?: string,
): Promise<number> {
  const created_at = time();
  const { id } = await db
    .insertInto("dataset_versions")
    .values({ dataset_id: dataset.id, description, created_at })
    .returning("id")
    .executeTakeFirstOrThrow();
  const rows = revisions.map(({ exampleId, kind, input, output, metadata, fingerprint }) => ({
    dataset_example_id: exampleId,
    dataset_version_id: id,
    revision_kind: kind,
    input: json(input),
    output: json(output),
    metadata: json(metadata),
    fingerprint,
    created_at,
  }));
  await insertMany(db, "dataset_example_revisions", rows);
  await db.updateTable("datasets").set({ updated_at: created_at }).where("id", "=", dataset.id).execute();
  return id;
}

export const shownChange = z.object({ dataset_id: z.string(), dataset_name: z.string(), version_id: z.string() });

export function showChange(dataset: Dataset, versionId: number): z.output<typeof shownChange> {
  return {
    dataset_id: globalId("Dataset", dataset.id),
    dataset_name: dataset.name,
    version_id: globalId("DatasetVersion", versionId),
  };
}
