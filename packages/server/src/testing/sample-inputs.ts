import type { Untyped } from "./test-app.ts";

/** Values for a JSON Schema, with `text` wherever one is free: first the least it asks for, then each option in turn. */
function samples(schema: Untyped, text: string): unknown[] {
  if (schema.enum) return schema.enum.slice(0, 1);
  if (schema.anyOf) return samples(schema.anyOf[0], text);
  const [type] = [schema.type].flat();
  if (type === "boolean") return [true];
  if (type === "integer" || type === "number") return [/^\d{1,3}$/.test(text) ? Number(text) : 1];
  if (type === "array") return samples(schema.items ?? {}, text).map((item) => [item]);
  if (type !== "object") return [text];
  if (!schema.properties) return [{ project: text }];
  const required: string[] = schema.required ?? [];
  const least = Object.fromEntries(required.map((name) => [name, samples(schema.properties[name], text)[0]]));
  const options = Object.entries(schema.properties).flatMap(([name, property]) =>
    samples(property, text).map((value) => ({ ...least, [name]: value })),
  );
  return [least, ...options];
}

/** Inputs that put each of `texts` in each of a tool's parameters. Not all will be valid. */
export function sampleInputs(schema: Untyped, texts: readonly string[]): unknown[] {
  const inputs = texts.flatMap((text) => samples(schema, text));
  return [...new Map(inputs.map((input) => [JSON.stringify(input), input])).values()];
}
