import type { ColumnType } from "../catalog.ts";
import type { Typed, ValueType } from "../tree.ts";

export const isTime = ({ type }: Typed): boolean => type === "time" || type === "timeText" || type === "date";

export const isNumber = ({ type }: Typed): boolean => type === "integer" || type === "real";

export const isNumberText = (text: unknown): text is string => typeof text === "string" && /^-?\d+(\.\d+)?$/.test(text);

const isEmptyJson = (value: Typed): boolean => "value" in value && (value.value === "{}" || value.value === "[]");

const isNumeric = (value: Typed): boolean => isNumber(value) || ("value" in value && isNumberText(value.value));

/** What stays true of a value when an outer query reads it. */
export const carried = ({ type, dotted, decimal }: Typed): Typed => ({ type, dotted, decimal });

/** What is sure of a value that may be any one of these. */
export function sharedType(values: readonly Typed[]): Typed {
  const known = values.filter(({ type }) => type !== "null");
  const [first] = known;
  if (!first) return { type: "null" };
  if (known.every(({ type }) => type === first.type)) {
    return { type: first.type, dotted: known.some(({ dotted }) => dotted) };
  }
  const json = known.filter(({ type }) => type === "json");
  if (json.length > 0 && known.every((value) => value.type === "json" || isEmptyJson(value))) return sharedType(json);
  if (known.every(isNumber)) return { type: "real" };
  const [loose, ...rest] = new Set(known.filter((value) => !isNumeric(value)).map(({ type }) => type));
  if (rest.length === 0 && (loose === "extracted" || loose === "digits")) return { type: loose };
  return known.some(isTime) && !known.some(isNumber) ? { type: "timeText" } : {};
}

const keywordTypes: Readonly<Record<string, ValueType>> = {
  NULL: "null",
  UNKNOWN: "null",
  TRUE: "boolean",
  FALSE: "boolean",
  CURRENT_DATE: "date",
  CURRENT_TIMESTAMP: "timeText",
  LOCALTIMESTAMP: "timeText",
};

export function literalType(text: string): ValueType | undefined {
  if (/^-?\d{1,18}$/.test(text)) return "integer";
  if (/^-?[\d.]/.test(text)) return "real";
  return text.startsWith("x'") ? "blob" : keywordTypes[text];
}

const shown: ReadonlySet<string | undefined> = new Set(["integer", "real", "text", "boolean", "time", "json", "blob"]);

export const resultType = (type: ValueType | undefined): ColumnType | undefined =>
  shown.has(type) ? (type as ColumnType) : undefined;
