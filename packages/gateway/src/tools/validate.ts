import { createContext, Script } from "node:vm";
import { followRef, isSchema, type Schema } from "@spangate/core";
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { z } from "zod";

export type Issue = z.core.$ZodIssue;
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

const PATTERN_MS = 100;
const MOST_ERRORS = 20;

/** Leaves out references that lead nowhere, which declarations show as `unknown`, and ids that would move the rest. */
function selfContained(schema: Schema): string {
  return JSON.stringify(schema, (key, value: unknown) => {
    if (typeof value !== "string") return value;
    return key === "$schema" || key === "$id" || (key === "$ref" && !followRef(schema, value)) ? undefined : value;
  });
}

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

/** A server's pattern may backtrack without end, and only `vm` can interrupt that. */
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

function compile(schema: Schema): Validate {
  const json = selfContained(schema);
  const ajv = /draft-0\d/.test(String(schema.$schema)) ? new Ajv(options) : new Ajv2020(options);
  const check = ajv.compile({ ...JSON.parse(json), $async: false });
  const passes = /"pattern(?:Properties)?":/.test(json) ? interruptible(check) : check;
  return (value) => (passes(value) ? [] : (check.errors ?? []).slice(0, MOST_ERRORS).map(issueOf));
}

/** A schema that cannot be compiled or run finds no fault, which leaves the judging to its server. */
export function validatorFor(schema: Schema): Validate {
  let validate: Validate | undefined;
  return (value) => {
    try {
      validate ??= compile(schema);
      return validate(value);
    } catch {
      validate ??= () => [];
      return [];
    }
  };
}

const OPENING_KEYWORDS = ["patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];

/**
 * JSON Schema allows unlisted keys by default, but most servers drop them without a word, so a misspelt filter would
 * give a wrong answer. They pass only where the schema invites them.
 */
export function unlistedKeys(schema: Schema, input: Schema): string[] {
  const { properties, additionalProperties, required } = schema;
  if (additionalProperties || OPENING_KEYWORDS.some((keyword) => schema[keyword])) return [];
  const listed = [...Object.keys(isSchema(properties) ? properties : {}), ...(Array.isArray(required) ? required : [])];
  if (listed.length === 0 && additionalProperties !== false) return [];
  return Object.keys(input).filter((key) => !listed.includes(key));
}
