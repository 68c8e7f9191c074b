import { insertMany } from "@spangate/store";
import { z } from "zod";
import { globalId } from "../global-id.ts";
import { type Db, inBatches } from "../records/db.ts";
import { contentOf, fingerprintOf, type NewExample } from "./example.ts";
import { type Dataset, latestDatasetVersion } from "./find.ts";
import { joinSplits } from "./splits.ts";
import { addVersion, showChange, shownChange } from "./versions.ts";

export const appended = shownChange.extend({
  added: z.int(),
  skipped: z.int(),
  example_ids: z.array(z.string()).describe("One for each example given, in order; a duplicate gets its twin's"),
  duplicates: z.array(z.object({ index: z.int(), example_id: z.string() })),
  message: z.string(),
});
export type Appended = z.output<typeof appended>;

/** Adds the examples that the dataset lacks as one version. The caller holds the dataset's row. */
export async function appendExamples(
  db: Db,
  dataset: Dataset,
  examples: readonly (NewExample & { readonly span_rowid?: number })[],
  description?: string,
): Promise<Appended> {
  const given = examples.map((example, index) => {
    const content = contentOf(example);
    return { index, example, content, fingerprint: fingerprintOf(dataset.id, content) };
  });
  const latest = await latestDatasetVersion(db, dataset.id);
  const fingerprints = given.map(({ fingerprint }) => fingerprint);
  const ids = new Map(latest ? await liveExamples(db, dataset.id, fingerprints) : []);
  const seen = new Set(ids.keys());
  const { fresh = [], repeated = [] } = Object.groupBy(given, ({ fingerprint }) => {
    if (seen.has(fingerprint)) return "repeated";
    seen.add(fingerprint);
    return "fresh";
  });

  const rows = fresh.map(({ example }) => ({ dataset_id: dataset.id, span_rowid: example.span_rowid ?? null }));
  const inserted = await insertMany(db, "dataset_examples", rows, (insert) => insert.returning("id"));
  // Ids rise in the order of the values, while RETURNING promises no order.
  const rowids = inserted.map(({ id }) => id).sort((a, b) => a - b);
  const revisions = fresh.map(({ content, fingerprint }, index) => ({
    ...content,
    fingerprint,
    exampleId: rowids[index] as number,
    kind: "CREATE" as const,
  }));
  for (const { fingerprint, exampleId } of revisions) ids.set(fingerprint, exampleId);
  const versionId = latest && fresh.length === 0 ? latest.id : await addVersion(db, dataset, revisions, description);

  const idOf = (fingerprint: string): number => ids.get(fingerprint) as number;
  await joinSplits(
    db,
    given.flatMap(({ example: { splits }, fingerprint }) => (splits ? [{ id: idOf(fingerprint), splits }] : [])),
  );
  const example_ids = fingerprints.map((fingerprint) => globalId("DatasetExample", idOf(fingerprint)));
  return {
    ...showChange(dataset, versionId),
    added: fresh.length,
    skipped: repeated.length,
    example_ids,
    duplicates: repeated.map(({ index }) => ({ index, example_id: example_ids[index] as string })),
    message: fresh.length > 0 ? "Successfully added examples to dataset" : "No example was new to the dataset",
  };
}

/** The examples of the latest version that have these fingerprints. */
async function liveExamples(db: Db, datasetId: number, fingerprints: string[]): Promise<[string, number][]> {
  await fillFingerprints(db, datasetId);
  const rows = await inBatches(fingerprints, (batch) =>
    db
      .selectFrom("dataset_example_revisions as r")
      .select(["r.fingerprint", "r.dataset_example_id"])
      .where("r.fingerprint", "in", batch)
      .where("r.revision_kind", "!=", "DELETE")
      .where("r.dataset_version_id", "=", ({ selectFrom }) =>
        selectFrom("dataset_example_revisions as last")
          .select(({ fn }) => fn.max("last.dataset_version_id").as("id"))
          .whereRef("last.dataset_example_id", "=", "r.dataset_example_id"),
      )
      .execute(),
  );
  return rows.map((row) => [row.fingerprint as string, row.dataset_example_id]);
}

/** Revisions that were copied from Phoenix have no fingerprint until their dataset is first added to. */
async function fillFingerprints(db: Db, datasetId: number): Promise<void> {
  const revisions = await db
    .selectFrom("dataset_example_revisions as r")
    .select(["r.id", "r.input", "r.output", "r.metadata"])
    .where("r.fingerprint", "is", null)
    // A subquery, not a join, so that the plan starts from the few rows without one.
    .where(
      ({ selectFrom }) =>
        selectFrom("dataset_examples as e").select("e.dataset_id").whereRef("e.id", "=", "r.dataset_example_id"),
      "=",
      datasetId,
    )
    .execute();
  for (const revision of revisions) {
    const fingerprint = fingerprintOf(datasetId, revision);
    await db.updateTable("dataset_example_revisions").set({ fingerprint }).where("id", "=", revision.id).execute();
  }
}
