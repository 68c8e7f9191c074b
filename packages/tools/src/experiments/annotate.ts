import { ToolError } from "@spangate/core";
import { insertMany, json } from "@spangate/store";
import { z } from "zod";
import { type Db, inBatches } from "../records/db.ts";
import { identifier, rowidOrNone } from "../records/identify.ts";
import { storedName, storedObject, storedText } from "../records/storable.ts";
import { repetitionNumber, runKey, storedRuns } from "./run-keys.ts";
import { completeInterval, timeFields, timesInOrder } from "./times.ts";

export const annotatorKind = z.enum(["CODE", "LLM", "HUMAN"]);

export const newAnnotation = z
  .strictObject({
    name: storedName,
    score: z.number().nullish(),
    label: storedText.nullish(),
    explanation: storedText.nullish(),
    error: storedText.nullish().describe("Why the evaluator gave no result"),
    annotator_kind: annotatorKind.optional().describe("Default: CODE"),
    trace_id: storedName.nullish(),
    metadata: storedObject.optional(),
    ...timeFields,
  })
  .check(timesInOrder)
  .refine(
    ({ score, label, explanation, error }) => (score ?? label ?? explanation ?? error) != null,
    "It needs a score, label, explanation or error",
  );

export const aimedAnnotation = newAnnotation
  .safeExtend({
    run_id: identifier.optional().describe("This or example_id"),
    example_id: identifier.optional(),
    repetition_number: repetitionNumber,
  })
  .refine(
    ({ run_id, example_id }) => (run_id === undefined) !== (example_id === undefined),
    "It needs either run_id or example_id",
  );

interface AnnotationOfRun {
  readonly annotation: z.output<typeof newAnnotation>;
  readonly runId: number;
  readonly field: string;
}

/** A run has one annotation of each name, so a later one replaces it. */
export async function saveAnnotations(db: Db, annotations: readonly AnnotationOfRun[]): Promise<void> {
  const seen = new Set<string>();
  const rows = annotations.map(({ annotation, runId, field }) => {
    const { name, score = null, label = null, explanation = null, error = null, trace_id = null } = annotation;
    if (seen.has(`${runId}/${name}`)) {
      throw new ToolError("invalid_input", `${field} gives its run a second annotation named "${name}".`);
    }
    seen.add(`${runId}/${name}`);
    return {
      experiment_run_id: runId,
      name,
      score,
      label,
      explanation,
      error,
      trace_id,
      annotator_kind: annotation.annotator_kind ?? "CODE",
      metadata: json(annotation.metadata ?? {}),
      ...completeInterval(annotation),
    };
  });
  await insertMany(db, "experiment_run_annotations", rows, (insert) =>
    insert.onConflict((row) =>
      row.columns(["experiment_run_id", "name"]).doUpdateSet(({ ref }) => ({
        annotator_kind: ref("excluded.annotator_kind"),
        score: ref("excluded.score"),
        label: ref("excluded.label"),
        explanation: ref("excluded.explanation"),
        error: ref("excluded.error"),
        trace_id: ref("excluded.trace_id"),
        metadata: ref("excluded.metadata"),
        start_time: ref("excluded.start_time"),
        end_time: ref("excluded.end_time"),
      })),
    ),
  );
}

/** Finds the run that each annotation names, within one experiment. */
export async function aimAnnotations(
  db: Db,
  experimentId: number,
  annotations: readonly z.output<typeof aimedAnnotation>[],
): Promise<AnnotationOfRun[]> {
  const aims = annotations.map((annotation) => ({
    annotation,
    id: rowidOrNone("ExperimentRun", annotation.run_id ?? ""),
    dataset_example_id: rowidOrNone("DatasetExample", annotation.example_id ?? ""),
    repetition_number: annotation.repetition_number ?? 1,
  }));
  const exampleIds = aims.map(({ dataset_example_id }) => dataset_example_id);
  const byKey = await storedRuns(db, experimentId, exampleIds);
  const rows = await inBatches([...new Set(aims.map(({ id }) => id))], (batch) =>
    db.selectFrom("experiment_runs").select(["id", "experiment_id"]).where("id", "in", batch).execute(),
  );
  const ownRuns = new Set(rows.filter((row) => row.experiment_id === experimentId).map(({ id }) => id));
  return aims.map((aim, index) => {
    const { annotation } = aim;
    const field = `annotations[${index}]`;
    const runId = ownRuns.has(aim.id) ? aim.id : byKey.get(runKey(aim))?.id;
    if (runId !== undefined) return { annotation, runId, field };
    throw new ToolError(
      "not_found",
      annotation.run_id === undefined
        ? `${field}.example_id: "${annotation.example_id}" has no run in repetition ${aim.repetition_number}.`
        : `${field}.run_id: this experiment has no run "${annotation.run_id}".`,
      "Log the run first with logExperimentRuns.",
    );
  });
}
