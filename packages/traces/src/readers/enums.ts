import type { RawSpan } from "../span.ts";
import { textOf } from "./json.ts";
import { otelKinds, statusCodes } from "./values.ts";

/** Takes OTLP's number, or a name in any spelling: `SPAN_KIND_CLIENT`, `SpanKind.CLIENT`, `client`. */
function member<Name extends string>(names: readonly Name[], value: unknown): Name | undefined {
  if (typeof value === "number") return names[value];
  const text = textOf(value).trim().toUpperCase();
  const last = text.slice(Math.max(text.lastIndexOf("_"), text.lastIndexOf(".")) + 1);
  return names.find((name, number) => name === last || String(number) === text);
}

export function otelKindOf(value: unknown): RawSpan["otelKind"] | undefined {
  return member(otelKinds, value);
}

export function statusCodeOf(value: unknown): RawSpan["statusCode"] {
  return member(statusCodes, value) ?? "UNSET";
}
