import { createContext, Script } from "node:vm";
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { z } from "zod";
import { listOf, propertiesOf, type Schema } from "./schema.ts";

type Issue = z.core.$ZodIssue;
export type Validate = (value: unknown) => Issue[];

const options: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  allErrors: true,
  ownProperties: true,
  logger: false,
};

const PATTERN_MS = 250;
const MOST_ERRORS = 20;

function issueOf({ instancePath, message, params }: ErrorObject): Issue {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  if (params.missingProperty)
    return { code: "custom", path: [...path, params.missingProperty], message: "is required" };
  const detail = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  const suffix = detail === undefined ? "" : `: ${JSON.stringify(detail).slice(0, 300)}`;
  return { code: "custom", path, message: `${message}${suffix}` };
}

/** A stranger's pattern may backtrack without end, and only `vm` can interrupt that. */
function interruptible(check: (value: unknown) => boolean): (value: unknown) => boolean {
  const context = createContext({ check });
  const script = new Script("check(value)");
  return (value) => {
    context.value = value;
    try {
      return script.runInContext(context, { timeout: PATTERN_MS });
    } finally {
      context.value = undefined;
    }
  };
}

/**
 * Throws for a schema that cannot be compiled. The check throws when a pattern takes too long, and with `fillDefaults`
 * it writes them into the value.
 */
export function compileValidator(schema: Schema, { fillDefaults = false } = {}): Validate {
  const { $schema, ...rest } = schema;
  const Dialect = /draft-0\d/.test(String($schema)) ? Ajv : Ajv2020;
  const check = new Dialect({ ...options, useDefaults: fillDefaults }).compile({ ...rest, $async: false });
  const passes = /"pattern(?:Properties)?":/.test(JSON.stringify(schema)) ? interruptible(check) : check;
  return (value) => (passes(value) ? [] : (check.errors ?? []).slice(0, MOST_ERRORS).map(issueOf));
}

const OPENING_KEYWORDS = ["patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];

/**
 * JSON Schema allows unlisted keys by default, but most code ignores them without a word, so a misspelt filter would
 * give a wrong answer. They pass only where the schema invites them.
 */
export function unlistedKeys(schema: Schema, input: Schema): string[] {
  const { additionalProperties, required } = schema;
  if (additionalProperties || OPENING_KEYWORDS.some((keyword) => schema[keyword])) return [];
  const listed = [...Object.keys(propertiesOf(schema)), ...listOf(required)];
  if (listed.length === 0 && additionalProperties !== false) return [];
  return Object.keys(input).filter((key) => !listed.includes(key));
}
