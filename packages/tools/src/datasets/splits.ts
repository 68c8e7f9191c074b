import { didYouMean, ToolError } from "@spangate/core";
import { insertMany } from "@spangate/store";
import { type Db, inBatches } from "../records/db.ts";

/** The ids of these splits. An unknown name is an error, since a typo would otherwise read as an empty split. */
export async function findSplits(db: Db, names: readonly string[] = []): Promise<number[]> {
  if (names.length === 0) return [];
  const splits = await db.selectFrom("dataset_splits").select(["id", "name"]).execute();
  const ids = new Map(splits.map(({ id, name }) => [name, id]));
  return names.map((name) => {
    const id = ids.get(name);
    if (id !== undefined) return id;
    throw new ToolError(
      "not_found",
      `splits: no split is named "${name}".`,
      `${didYouMean(name, ids.keys())}Give examples their splits with updateDatasetExamples.`,
    );
  });
}

/** The split names of each example, from `first` to `last`, that has any. */
export async function splitsByExample(db: Db, first: number, last: number): Promise<Map<number, string[]>> {
  const rows = await db
    .selectFrom("dataset_splits_dataset_examples as m")
    .innerJoin("dataset_splits as s", "s.id", "m.dataset_split_id")
    .select(["m.dataset_example_id as id", "s.name"])
    .where((row) => row.between("m.dataset_example_id", first, last))
    .execute();
  const grouped = Map.groupBy(rows, (row) => row.id);
  return new Map(Array.from(grouped, ([id, splits]) => [id, splits.map(({ name }) => name).sort()]));
}

export interface Membership {
  readonly id: number;
  readonly splits?: readonly string[];
}

export async function joinSplits(db: Db, examples: readonly Membership[]): Promise<void> {
  // Sorted, so that two writers take the locks on new names in the same order.
  const names = [...new Set(examples.flatMap(({ splits = [] }) => splits))].sort();
  const splits = await inBatches(names, async (batch) => {
    await db
      .insertInto("dataset_splits")
      .values(batch.map((name) => ({ name })))
      .onConflict((row) => row.column("name").doNothing())
      .execute();
    return db.selectFrom("dataset_splits").select(["id", "name"]).where("name", "in", batch).execute();
  });
  const ids = new Map(splits.map(({ id, name }) => [name, id]));
  const members = examples.flatMap(({ id, splits = [] }) =>
    splits.map((name) => ({ dataset_example_id: id, dataset_split_id: ids.get(name) as number })),
  );
  await insertMany(db, "dataset_splits_dataset_examples", members, (insert) =>
    insert.onConflict((row) => row.doNothing()),
  );
}

export async function leaveSplits(db: Db, exampleIds: readonly number[]): Promise<void> {
  await inBatches(exampleIds, (batch) =>
    db.deleteFrom("dataset_splits_dataset_examples").where("dataset_example_id", "in", batch).execute(),
  );
}
