import { defineTool, type RunProgram, ToolError } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { storedText } from "../records/storable.ts";
import { checkedProgramInput, checkInputSchema } from "./input.ts";
import { addProgramVersion, deleteProgramVersions, findSavedProgram, listLatestPrograms } from "./saved.ts";

export interface ProgramContext extends ToolContext {
  readonly runProgram: RunProgram;
  /** Throws for code that does not parse. Without it, the first run finds that out. */
  readonly checkSyntax?: (code: string) => void | Promise<void>;
}

const filledText = storedText.refine((text) => text.trim() !== "", "It is empty");

const name = filledText.trim().normalize().max(100);
const version = z.int32().min(1).optional().describe("The latest if left out");
const inputSchema = z.record(z.string(), z.unknown());

const summary = z.object({
  name: z.string(),
  version: z.int(),
  description: z.string(),
  input_schema: inputSchema.nullable(),
  created_by: z.string(),
  created_at: z.string(),
});

const saveProgram = defineTool({
  name: "saveProgram",
  summary: "Save a program for reuse, as a new version of its name. It reads its argument from the global `input`.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject({
    name,
    description: filledText.max(2000).describe("What it answers; searchTools finds it by this"),
    code: filledText,
    input_schema: inputSchema.nullish().describe("JSON Schema of `input`"),
  }),
  output: summary.pick({ name: true, version: true }),
  async run({ input_schema = null, ...draft }, context: ProgramContext) {
    const { programBytes } = context.limits;
    if (Buffer.byteLength(draft.code) > programBytes) {
      throw new ToolError(
        "limit",
        `The code is over ${programBytes} bytes (limits.programBytes), so it could not run.`,
      );
    }
    await context.checkSyntax?.(draft.code);
    if (input_schema) await checkInputSchema(input_schema);
    return { name: draft.name, version: await addProgramVersion(context, { ...draft, input_schema }) };
  },
});

const runSavedProgram = defineTool({
  name: "runSavedProgram",
  summary: "Run a saved program with your own rights, and give its value.",
  // Each call that the program makes is checked on its own.
  effect: "read",
  projectScoped: true,
  positional: ["name", "input"],
  input: z.strictObject({ name, input: z.unknown().optional(), version }),
  output: z.unknown(),
  async run({ name, input, version }, context: ProgramContext) {
    const program = await findSavedProgram(context, name, version);
    return context.runProgram({ code: program.code, input: await checkedProgramInput(program, input) });
  },
});

const listSavedPrograms = defineTool({
  name: "listSavedPrograms",
  summary: "List the latest version of every saved program.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({}),
  output: z.array(summary),
  run: async (_, context: ToolContext) => (await listLatestPrograms(context)).map((program) => summary.parse(program)),
});

const withCode = summary.extend({ code: z.string() });

const getSavedProgram = defineTool({
  name: "getSavedProgram",
  summary: "Read a saved program's code.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({ name, version }),
  output: withCode,
  run: async ({ name, version }, context: ToolContext) =>
    withCode.parse(await findSavedProgram(context, name, version)),
});

const deleteSavedProgram = defineTool({
  name: "deleteSavedProgram",
  summary: "Delete a saved program with all its versions.",
  effect: "delete",
  projectScoped: true,
  input: z.strictObject({ name }),
  output: z.object({ deleted_versions: z.int() }),
  run: async ({ name }, context: ToolContext) => ({ deleted_versions: await deleteProgramVersions(context, name) }),
});

export const programTools = [saveProgram, runSavedProgram, listSavedPrograms, getSavedProgram, deleteSavedProgram];
