import type { Database, SelectQueryBuilder } from "@spangate/store";
import type { Db } from "../records/db.ts";
import type { Content } from "./example.ts";
import type { DatasetVersion } from "./find.ts";
import { splitsByExample } from "./splits.ts";

type Revisions = SelectQueryBuilder<
  Database & { e: Database["dataset_examples"]; r: Database["dataset_example_revisions"] },
  "e" | "r",
  object
>;

/** Each example `e` of a version with the revision `r` that it had then, optionally only those in some splits. */
export function revisionsAt(db: Db, version: DatasetVersion, splitIds: readonly number[] = []): Revisions {
  const query = db
    .selectFrom("dataset_examples as e")
    .innerJoin("dataset_example_revisions as r", "r.dataset_example_id", "e.id")
    .where("e.dataset_id", "=", version.dataset_id)
    .where("r.revision_kind", "!=", "DELETE")
    .where("r.dataset_version_id", "=", ({ selectFrom }) =>
      selectFrom("dataset_example_revisions as last")
        .select(({ fn }) => fn.max("last.dataset_version_id").as("id"))
        .whereRef("last.dataset_example_id", "=", "r.dataset_example_id")
        .where("last.dataset_version_id", "<=", version.id),
    );
  if (splitIds.length === 0) return query;
  return query.where(({ exists, selectFrom }) =>
    exists(
      selectFrom("dataset_splits_dataset_examples as m")
        .select("m.dataset_split_id")
        .whereRef("m.dataset_example_id", "=", "e.id")
        .where("m.dataset_split_id", "in", splitIds),
    ),
  );
}

export interface Example extends Content {
  readonly id: number;
  readonly updated_at: string;
  readonly splits?: string[];
}

export interface ExamplePage {
  readonly splitIds?: readonly number[];
  /** An example's row id. */
  readonly after?: number;
  readonly limit?: number;
}

/** A version's examples in the order in which they were added. */
export async function readExamples(db: Db, version: DatasetVersion, page: ExamplePage = {}): Promise<Example[]> {
  const query = revisionsAt(db, version, page.splitIds)
    .select(["e.id", "r.input", "r.output", "r.metadata", "r.created_at as updated_at"])
    .where("e.id", ">", page.after ?? -1)
    .orderBy("e.id");
  const examples = await (page.limit === undefined ? query : query.limit(page.limit)).execute();
  const splits = await splitsByExample(db, examples[0]?.id ?? 0, examples.at(-1)?.id ?? 0);
  return splits.size === 0 ? examples : examples.map((example) => ({ ...example, splits: splits.get(example.id) }));
}

export async function countExamples(db: Db, version: DatasetVersion): Promise<number> {
  const { count } = await revisionsAt(db, version)
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .executeTakeFirstOrThrow();
  return count;
}
