import { z } from "zod";
import { type Db, inBatches } from "../records/db.ts";

export const repetitionNumber = z.int32().min(0).optional().describe("Default: 1");

interface RunPlace {
  readonly dataset_example_id: number;
  readonly repetition_number: number;
}

/** What makes a run unique within its experiment. */
export const runKey = (run: RunPlace): string => `${run.dataset_example_id}/${run.repetition_number}`;

/** The runs that these examples already have, by key. */
export async function storedRuns(
  db: Db,
  experimentId: number,
  exampleIds: readonly number[],
): Promise<Map<string, { id: number; error: string | null }>> {
  const rows = await inBatches([...new Set(exampleIds)], (batch) =>
    db
      .selectFrom("experiment_runs")
      .select(["id", "dataset_example_id", "repetition_number", "error"])
      .where("experiment_id", "=", experimentId)
      .where("dataset_example_id", "in", batch)
      .execute(),
  );
  return new Map(rows.map((row) => [runKey(row), row]));
}
