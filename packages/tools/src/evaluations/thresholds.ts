import { z } from "zod";

const bounds = (value: z.ZodNumber): z.ZodOptional<z.ZodType<Bounds, Bounds>> =>
  z
    .strictObject({ min: value.optional(), max: value.optional() })
    .refine(({ min = 0, max = Number.POSITIVE_INFINITY }) => min <= max, "min is above max")
    .optional();

interface Bounds {
  min?: number;
  max?: number;
}

export const thresholdsSchema = z.strictObject({
  quality_score: bounds(z.number().min(0).max(100)),
  cost_usd: bounds(z.number().min(0)),
  latency_ms: bounds(z.number().min(0)),
});
export type Thresholds = z.output<typeof thresholdsSchema>;

/** Each threshold that the figures miss, in words. A figure that is missing never passes. */
export function missedThresholds(thresholds: Thresholds, figures: Record<keyof Thresholds, number | null>): string[] {
  return thresholdsSchema.keyof().options.flatMap((name) => {
    const { min, max } = thresholds[name] ?? {};
    const figure = figures[name];
    if (min === undefined && max === undefined) return [];
    if (figure === null) return [`${name} is missing`];
    if (min !== undefined && figure < min) return [`${name} ${figure} is below ${min}`];
    return max !== undefined && figure > max ? [`${name} ${figure} is above ${max}`] : [];
  });
}
