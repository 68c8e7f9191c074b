export type Unit = "ms" | "MB" | "tokens" | "spans/s";

/** `gain` is how many times better ours is, `share` is ours over the other, and `excess` is ours less the other. */
export type Measure = "gain" | "share" | "excess";

/** One row of the table of targets. */
export interface Comparison {
  readonly work: string;
  readonly ours: number;
  readonly beside: string;
  readonly theirs: number;
  readonly unit: Unit;
  readonly measure: Measure;
  /** Absent for a figure that is reported as it is. */
  readonly atLeast?: number;
  readonly atMost?: number;
}

/** Figures that explain a row, or that have nothing to stand beside. A number is in milliseconds. */
export interface Detail {
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly (string | number)[])[];
}

export interface Findings {
  readonly comparisons?: readonly Comparison[];
  readonly details?: readonly Detail[];
  readonly notes?: readonly string[];
}

export function figureOf({ ours, theirs, measure }: Comparison): number {
  return { gain: theirs / ours, share: ours / theirs, excess: ours - theirs }[measure];
}

export function verdictOf(comparison: Comparison): "met" | "missed" | undefined {
  const { atLeast, atMost } = comparison;
  if (atLeast === undefined && atMost === undefined) return undefined;
  const figure = figureOf(comparison);
  return figure >= (atLeast ?? figure) && figure <= (atMost ?? figure) ? "met" : "missed";
}

export const counted = (count: number): string => count.toLocaleString("en");
