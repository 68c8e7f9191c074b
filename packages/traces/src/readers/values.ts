import type { Attributes, AttributeValue, RawSpan } from "../span.ts";
import { BadSpan } from "./decoded.ts";

/** In the order of OTLP's enums. */
export const otelKinds = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"] as const;
export const statusCodes = ["UNSET", "OK", "ERROR"] as const;

/** What spans take from the envelope around them. */
export type Origin = Pick<RawSpan, "resource" | "scope">;

export function noScope(): RawSpan["scope"] {
  return { name: "", version: "", attributes: {} };
}

const maxDepth = 64;

/** Keeps every later recursion over an attribute, ours or a database's, within its stack. */
export function deeper(depth: number): number {
  if (depth >= maxDepth) throw new BadSpan(`an attribute is nested more than ${maxDepth} deep`);
  return depth + 1;
}

export function setAttribute(attributes: Attributes, key: string, value: AttributeValue): void {
  if (key !== "__proto__") attributes[key] = value;
  else Object.defineProperty(attributes, key, { value, enumerable: true, writable: true, configurable: true });
}

export function integerValue(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/** JSON has no NaN or Infinity, so they become text, as in OTLP's own JSON. */
export function doubleValue(value: number): number | string {
  return Number.isFinite(value) ? value : String(value);
}
