import { runInNewContext } from "node:vm";
import {
  type Declarable,
  isSchema,
  type JsonSchema,
  messageOf,
  type Schema,
  signatureOf,
  ToolError,
} from "@spangate/core";
import { z } from "zod";
import type { SavedProgramSummary } from "./saved.ts";

const MOST_SCHEMA_BYTES = 32_768;
const MOST_ISSUES = 5;
const CHECK_MS = 1000;
const TYPING_KEYWORDS = ["type", "properties", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"];
const EXAMPLE =
  'Give JSON Schema, as in {type: "object", properties: {project: {type: "string"}}, required: ["project"]}.';

/** A misspelt key would otherwise be dropped in silence, and its default used. */
function closed(schema: Schema): JsonSchema {
  return (
    isSchema(schema.properties) ? { type: "object", additionalProperties: false, ...schema } : schema
  ) as JsonSchema;
}

/** An agent wrote the schema, and only `vm` can interrupt a pattern that backtracks without end. */
function briefly<Result>(work: () => Result): Result {
  return runInNewContext("work()", { work }, { timeout: CHECK_MS });
}

export function checkInputSchema(schema: Schema): void {
  const refuse = (reason: string): ToolError => new ToolError("invalid_input", `input_schema ${reason}.`, EXAMPLE);
  if (JSON.stringify(schema).length > MOST_SCHEMA_BYTES) throw refuse(`is longer than ${MOST_SCHEMA_BYTES} characters`);
  if (Object.keys(schema).length > 0 && !TYPING_KEYWORDS.some((keyword) => keyword in schema)) {
    throw refuse('has neither "type" nor "properties", so it would check nothing');
  }
  try {
    briefly(() => z.fromJSONSchema(closed(schema)));
  } catch (error) {
    throw refuse(`cannot be used: ${messageOf(error)}`);
  }
}

/** The program as the call that runs it, for discovery and error messages. */
export function asRunCall({ name, description, input_schema }: SavedProgramSummary): Declarable {
  const input: JsonSchema = JSON.parse(JSON.stringify(closed(input_schema ?? {})), (key, value) =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#/, "#/properties/input") : value,
  );
  return {
    name: "runSavedProgram",
    aliases: [],
    summary: description,
    positional: [],
    inputSchema: {
      properties: { name: { const: name }, input },
      required: input.required?.length ? ["name", "input"] : ["name"],
    },
    outputSchema: undefined,
  };
}

/** The input with the schema's defaults filled in. */
export function checkedProgramInput(program: SavedProgramSummary, given: unknown): unknown {
  if (!program.input_schema) return given === undefined ? {} : given;
  const schema = closed(program.input_schema);
  const input = given === undefined && schema.type === "object" ? {} : given;
  const refuse = (reason: string): ToolError =>
    new ToolError(
      "invalid_input",
      `Bad input for the saved program ${program.name}. ${reason}`,
      signatureOf(asRunCall(program)),
    );
  let parsed: z.ZodSafeParseResult<unknown>;
  try {
    parsed = briefly(() => z.fromJSONSchema(schema).safeParse(input));
  } catch (error) {
    throw refuse(`Its input_schema could not be applied: ${messageOf(error)}.`);
  }
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, MOST_ISSUES);
  throw refuse(issues.map(({ path, message }) => `${z.core.toDotPath(["input", ...path])}: ${message}.`).join(" "));
}
