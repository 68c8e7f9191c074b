import { type Call, type Catalog, didYouMean, type JsonSchema, refusal, ToolError } from "@spangate/core";
import { inputOf, isClosedTo, signatureHint } from "../arguments.ts";
import type { ProgramError } from "../run.ts";
import type { ProgramContext, ProgramTool } from "../run-state.ts";
import type { Arguments, KeyPath } from "./finding.ts";

/**
 * The error that a call with these arguments is sure to give. The tool's own validator has the last word, since it
 * may accept more than its declaration says. `signal` bounds the wait for a server that is still connecting.
 */
export async function callFault(
  name: string,
  args: Arguments,
  catalog: Catalog<ProgramContext>,
  call: Call,
  signal: AbortSignal,
): Promise<ProgramError | undefined> {
  if (isClosedTo(call.caller, name)) return undefined;
  let tool: ProgramTool;
  try {
    tool = await catalog.resolve(name, signal);
  } catch (error) {
    return error instanceof ToolError && error.code === "not_found" ? { ...error.toJSON(), tool: name } : undefined;
  }
  if (args.known === "nothing" || refusal(tool, call)) return undefined;
  const error =
    args.known === "all"
      ? refusalOf(tool, () => inputOf(tool.name, tool.positional, args.values))
      : keyFault(tool, args);
  return error && { ...error.toJSON(), hint: signatureHint(tool, error.hint), tool: tool.name };
}

function refusalOf(tool: ProgramTool, input: () => unknown): ToolError | undefined {
  try {
    tool.prepare(input());
    return undefined;
  } catch (error) {
    return error instanceof ToolError && error.code === "invalid_input" ? error : undefined;
  }
}

function innerKeyProblem(tool: ProgramTool, path: KeyPath): string | undefined {
  const [way, key] = [path.slice(0, -1), path.at(-1) as string];
  const { properties = {}, additionalProperties } =
    way.reduce<JsonSchema | undefined>(
      (schema, step) => (step === 0 ? schema?.items : schema?.properties?.[step]) as JsonSchema | undefined,
      tool.inputSchema,
    ) ?? {};
  if (additionalProperties !== false || Object.hasOwn(properties, key)) return undefined;
  const probe = path.reduceRight<unknown>((inner, step) => (step === 0 ? [inner] : { [step]: inner }), "");
  if (!refusalOf(tool, () => probe)?.message.includes(`"${key}"`)) return undefined;
  const place = way.map((step) => (step === 0 ? "[]" : `.${step}`)).join("");
  return `${place.slice(1)} has no key "${key}". ${didYouMean(key, Object.keys(properties))}`.trim();
}

/** With some values unknown the validator refuses much, so each fault must show in the schema and in its refusal. */
function keyFault(
  tool: ProgramTool,
  { keys, values, mayHaveMore, innerKeys }: Arguments & { known: "keys" },
): ToolError | undefined {
  const { properties = {}, required = [], additionalProperties } = tool.inputSchema;
  const parameters = Object.keys(properties);
  const refuses = (key: string, input: object): boolean =>
    new RegExp(`(?<![\\w.])${RegExp.escape(key)}["'.:[]`).test(refusalOf(tool, () => input)?.message ?? "");

  const allKeysKnown = !mayHaveMore && keys.every((key) => parameters.includes(key));
  const problems = [
    ...keys
      .filter((key) => additionalProperties === false && !parameters.includes(key) && refuses(key, { [key]: "" }))
      .map((key) => `It has no parameter "${key}". ${didYouMean(key, parameters)}`.trim()),
    ...innerKeys.flatMap((path) => innerKeyProblem(tool, path) ?? []),
    ...required
      .filter((key) => allKeysKnown && !keys.includes(key) && refusalOf(tool, () => ({})))
      .map((key) => `${key} is missing.`),
    ...Object.entries(values)
      .filter(([key, value]) => parameters.includes(key) && refuses(key, { [key]: value }))
      .map(([key, value]) => `${key} cannot be this ${Array.isArray(value) ? "array" : typeof value}.`),
  ];
  if (problems.length === 0) return undefined;
  return new ToolError(
    "invalid_input",
    `Bad input for ${tool.name}. ${problems.join(" ")}`,
    `It takes {${parameters.join(", ")}}.`,
  );
}
