import {
  type Declarable,
  isObject,
  type JsonSchema,
  loadValidator,
  messageOf,
  type Schema,
  signatureOf,
  ToolError,
} from "@spangate/core";
import { z } from "zod";
import type { SavedProgram } from "./saved.ts";

type Described = Pick<SavedProgram, "name" | "description" | "input_schema">;

const MOST_SCHEMA_CHARS = 32_768;
const MOST_ISSUES = 5;
const CHECKING_KEYWORDS = ["type", "properties", "required", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"];
const EXAMPLE =
  'Give JSON Schema, as in {type: "object", properties: {project: {type: "string"}}, required: ["project"]}.';

export async function checkInputSchema(schema: Schema): Promise<void> {
  const refuse = (reason: string): ToolError => new ToolError("invalid_input", `input_schema ${reason}.`, EXAMPLE);
  if (JSON.stringify(schema).length > MOST_SCHEMA_CHARS) throw refuse(`is longer than ${MOST_SCHEMA_CHARS} characters`);
  if (Object.keys(schema).length > 0 && !CHECKING_KEYWORDS.some((keyword) => keyword in schema)) {
    throw refuse('has neither "type" nor "properties", so it would check nothing');
  }
  const { compileValidator } = await loadValidator();
  try {
    compileValidator(schema, { fillDefaults: true });
  } catch (error) {
    throw refuse(`cannot be used: ${messageOf(error)}`);
  }
}

/** The program as the call that runs it, for discovery and error messages. */
export function asRunCall({ name, description, input_schema }: Described): Declarable {
  const input: JsonSchema = JSON.parse(JSON.stringify(input_schema ?? {}), (key, value) =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#/, "#/properties/input") : value,
  );
  const required = input.required?.length ? ["name", "input"] : ["name"];
  return {
    name: "runSavedProgram",
    aliases: [],
    summary: description,
    positional: [],
    inputSchema: { properties: { name: { const: name }, input }, required },
    outputSchema: undefined,
  };
}

async function problemsOf(schema: Schema, input: unknown): Promise<string[]> {
  const { compileValidator, unlistedKeys } = await loadValidator();
  const keys = isObject(input) ? unlistedKeys(schema, input) : [];
  if (keys.length > 0) return keys.map((key) => `input has no key "${key}".`);
  try {
    const typed = schema.properties ? { type: "object", ...schema } : schema;
    const issues = compileValidator(typed, { fillDefaults: true })(input);
    return issues.map(({ path, message }) => `${z.core.toDotPath(["input", ...path])}: ${message}.`);
  } catch (error) {
    return [`Its input_schema could not be applied: ${messageOf(error)}.`];
  }
}

/** The input with the schema's defaults filled in. No input at all is an empty object. */
export async function checkedProgramInput(program: Described, given: unknown = {}): Promise<unknown> {
  if (!program.input_schema) return given;
  const input = structuredClone(given);
  const problems = await problemsOf(program.input_schema, input);
  if (problems.length === 0) return input;
  throw new ToolError(
    "invalid_input",
    `Bad input for the saved program ${program.name}. ${problems.slice(0, MOST_ISSUES).join(" ")}`,
    signatureOf(asRunCall(program)),
  );
}
