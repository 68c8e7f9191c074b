import { isObject } from "../json-value.ts";
import { listOf, type Schema } from "./schema.ts";
import { literal, shorten } from "./syntax.ts";

const MOST_DEFAULT_CHARS = 60;

/** zod bounds every integer by the safe range, which tells a reader nothing. */
const bound = (value: unknown): number | undefined =>
  typeof value === "number" && Math.abs(value) < Number.MAX_SAFE_INTEGER ? value : undefined;

function range(low: number | undefined, high: number | undefined, unit = ""): string | undefined {
  if (low !== undefined && high !== undefined) return `${low}..${high}${unit}`;
  if (low !== undefined) return `>=${low}${unit}`;
  return high === undefined ? undefined : `<=${high}${unit}`;
}

/** Nobody needs telling that a name may not be empty. */
const size = (low: unknown, high: unknown, unit: string): string | undefined =>
  range((bound(low) ?? 0) > 1 ? bound(low) : undefined, bound(high), unit);

function constraints(schema: Schema): (string | undefined)[] {
  const [above, below] = [bound(schema.exclusiveMinimum), bound(schema.exclusiveMaximum)];
  const format = schema.format ?? (typeof schema.pattern === "string" ? `/${schema.pattern}/` : undefined);
  return [
    above === undefined ? undefined : `>${above}`,
    range(bound(schema.minimum), bound(schema.maximum)),
    below === undefined ? undefined : `<${below}`,
    size(schema.minLength, schema.maxLength, " chars"),
    size(schema.minItems, schema.maxItems, " items"),
    typeof format === "string" ? shorten(format, MOST_DEFAULT_CHARS) : undefined,
  ];
}

/** What a property's type cannot say: its description and, for a parameter, its bounds and default. */
export function noteOf(schema: unknown, mostChars: number, isParameter: boolean): string {
  if (!isObject(schema) || mostChars === 0) return "";
  const description = typeof schema.description === "string" ? shorten(schema.description, mostChars) : "";
  if (!isParameter) return description;
  const variants = listOf(schema.anyOf).filter((variant) => isObject(variant) && variant.type !== "null");
  const facts = [
    ...constraints(variants.length === 1 ? { ...(variants[0] as Schema), ...schema } : schema),
    schema.default === undefined ? undefined : `default ${shorten(literal(schema.default), MOST_DEFAULT_CHARS)}`,
    schema.deprecated === true ? "deprecated" : undefined,
  ].filter(Boolean);
  return [description.replace(/\.$/, ""), facts.join(", ")].filter(Boolean).join("; ");
}
