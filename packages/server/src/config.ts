import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Environment, limitsSchema, messageOf, policySchema, ToolError } from "@spangate/core";
import { mcpServersSchema } from "@spangate/gateway";
import { providersSchema } from "@spangate/models";
import { pricesSchema, retentionSchema } from "@spangate/traces";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  mcpServers: mcpServersSchema,
  providers: providersSchema,
  prices: pricesSchema.default({}),
  retention: retentionSchema.prefault({}),
  policy: policySchema.default({}),
  limits: limitsSchema.prefault({}),
});

export type Config = z.output<typeof configSchema>;

/** A file in the folder that holds the default store and config. */
export function homeFile(name: string, env: Environment): string {
  return resolve(env.SPANGATE_HOME || join(homedir(), ".spangate"), name);
}

/** Reads the named config, or the default one if it exists. Comments and trailing commas are fine. */
export async function loadConfig(named: string | undefined, env: Environment): Promise<Config> {
  const file = named ?? homeFile("config.json", env);
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT" && named === undefined) return new Uint8Array();
    throw new ToolError("invalid_input", `The config ${file} cannot be read: ${messageOf(error)}.`);
  });
  const text = new TextDecoder().decode(bytes);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new ToolError(
      "invalid_input",
      `The config ${file} is not JSON: ${printParseErrorCode(errors[0].error)} on line ${line}.`,
      "Mend that line, and save the file as UTF-8.",
    );
  }
  const config = configSchema.safeParse(value ?? {});
  if (config.success) return config.data;
  throw new ToolError(
    "invalid_input",
    `The config ${file} has a mistake:\n${z.prettifyError(config.error)}`,
    "docs/configuration.md lists every setting.",
  );
}
