import { ToolError } from "@spangate/core";
import type { Database, Selectable } from "@spangate/store";
import { z } from "zod";
import type { Db } from "../records/db.ts";
import { deleted, type Identifier, identifier, identify, rowidOrNone } from "../records/identify.ts";
import { storedName } from "../records/storable.ts";

export type Dataset = Selectable<Database["datasets"]>;

export const datasetChoice = z.strictObject({
  dataset_id: identifier.optional().describe("This or dataset_name"),
  dataset_name: storedName.optional(),
});
export type DatasetChoice = z.output<typeof datasetChoice>;

export async function findDataset(db: Db, { dataset_id, dataset_name }: DatasetChoice): Promise<Dataset> {
  const ids = new Set<number>();
  if (dataset_id !== undefined) {
    ids.add(await identify(db, "Dataset", { field: "dataset_id", value: dataset_id, digits: "id, else name" }));
  }
  if (dataset_name !== undefined) {
    ids.add(await identify(db, "Dataset", { field: "dataset_name", value: dataset_name, digits: "name" }));
  }
  const [id, other] = ids;
  if (id === undefined) throw new ToolError("invalid_input", "Pass dataset_id or dataset_name.");
  if (other !== undefined) {
    throw new ToolError("invalid_input", "dataset_id and dataset_name name different datasets.", "Pass one of them.");
  }
  return db.selectFrom("datasets").selectAll().where("id", "=", id).executeTakeFirstOrThrow(deleted("Dataset"));
}

export interface DatasetVersion {
  readonly id: number;
  readonly dataset_id: number;
}

/** Undefined only for a dataset that came from Phoenix, where one can have no version yet. */
export function latestDatasetVersion(db: Db, datasetId: number): Promise<DatasetVersion | undefined> {
  return db
    .selectFrom("dataset_versions")
    .select(["id", "dataset_id"])
    .where("dataset_id", "=", datasetId)
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** The version with this id, else the latest. */
export async function findDatasetVersion(db: Db, dataset: Dataset, versionId?: Identifier): Promise<DatasetVersion> {
  const version = await (versionId === undefined
    ? latestDatasetVersion(db, dataset.id)
    : db
        .selectFrom("dataset_versions")
        .select(["id", "dataset_id"])
        .where("id", "=", rowidOrNone("DatasetVersion", versionId))
        .executeTakeFirst());
  if (version?.dataset_id === dataset.id) return version;
  throw new ToolError(
    "not_found",
    versionId === undefined
      ? `The dataset "${dataset.name}" has no version yet.`
      : `version_id: "${versionId}" is not a version of the dataset "${dataset.name}".`,
    "Look with listDatasetVersions.",
  );
}
