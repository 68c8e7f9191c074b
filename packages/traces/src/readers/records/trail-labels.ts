import type { RawAnnotation } from "../../span.ts";
import { dumpedId } from "../ids.ts";
import { type JsonObject, listOf, objectOf, textOf } from "../json.ts";

export type TrailLabel = Omit<RawAnnotation, "traceId">;

/** One label file of TRAIL. */
export interface TrailLabels {
  /** Empty when the file does not say, and its name must. */
  readonly traceId: string;
  /** A null `spanId` stands for the trace's root, which only the trace can tell. */
  readonly labels: TrailLabel[];
}

const impactScores = new Map([
  ["LOW", 0.3],
  ["MEDIUM", 0.6],
  ["HIGH", 1],
]);
const aspects = ["reliability", "security", "instruction_adherence", "plan_opt", "overall"];

export function isTrailLabels({ errors, scores }: JsonObject): boolean {
  return (
    listOf(errors).some((error) => "location" in objectOf(error) && "category" in objectOf(error)) ||
    scoreLabels(scores).length > 0
  );
}

export function trailLabels(record: JsonObject): TrailLabels {
  const errors = listOf(record.errors).map((entry, index): TrailLabel => {
    const error = objectOf(entry);
    const impact = textOf(error.impact).trim().toUpperCase();
    return {
      spanId: dumpedId(textOf(error.location).trim(), 8),
      name: "trail_error",
      identifier: `trail-${index}`,
      annotatorKind: "HUMAN",
      label: textOf(error.category).trim() || null,
      score: impactScores.get(impact) ?? null,
      explanation: textOf(error.description) || null,
      metadata: { impact, evidence: textOf(error.evidence) },
    };
  });
  return { traceId: dumpedId(record.trace_id, 16), labels: [...errors, ...scoreLabels(record.scores)] };
}

function scoreLabels(list: unknown): TrailLabel[] {
  const scores = objectOf(listOf(list)[0]);
  return aspects.flatMap((aspect) => {
    const score = Number(textOf(scores[aspect === "overall" ? aspect : `${aspect}_score`]).trim() || Number.NaN);
    if (!Number.isFinite(score)) return [];
    const explanation = textOf(scores[`${aspect}_reasoning`]) || null;
    return {
      spanId: null,
      name: `trail_${aspect}`,
      identifier: "trail",
      annotatorKind: "HUMAN",
      label: null,
      score,
      explanation,
      metadata: {},
    };
  });
}
