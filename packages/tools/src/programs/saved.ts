import { isDeepStrictEqual } from "node:util";
import { type Caller, didYouMean, ToolError } from "@spangate/core";
import { type Database, json, type Selectable } from "@spangate/store";
import type { ToolContext } from "../context.ts";

export type SavedProgram = Selectable<Database["saved_programs"]>;
export type SavedProgramSummary = Omit<SavedProgram, "code" | "private_to">;
type Draft = Pick<SavedProgram, "name" | "description" | "code" | "input_schema">;
type Context = Pick<ToolContext, "store" | "caller">;

/** Code can quote any project's data, so a caller limited to some projects has programs of its own, and only those. */
const shelfOf = (caller: Caller): string => (caller.projects === null ? "" : caller.id);

const summaryColumns = ["id", "name", "version", "description", "input_schema", "created_by", "created_at"] as const;

/** The latest version of each program that the caller sees, by name. */
export async function listLatestPrograms({ store, caller }: Context): Promise<SavedProgramSummary[]> {
  const shelf = store.state.selectFrom("saved_programs").where("private_to", "=", shelfOf(caller));
  const latestIds = shelf.select(({ fn }) => fn.max("id").as("id")).groupBy("name");
  const programs = await shelf.select(summaryColumns).where("id", "in", latestIds).execute();
  // The two databases collate differently.
  return programs.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function findSavedProgram(context: Context, name: string, version?: number): Promise<SavedProgram> {
  const program = await context.store.state
    .selectFrom("saved_programs")
    .selectAll()
    .where((row) => row.and({ private_to: shelfOf(context.caller), name, version }))
    .orderBy("version", "desc")
    .limit(1)
    .executeTakeFirst();
  if (program) return program;
  const programs = await listLatestPrograms(context);
  const latest = programs.find((each) => each.name === name);
  if (latest) {
    throw new ToolError("not_found", `${name} has no version ${version}.`, `Its latest is ${latest.version}.`);
  }
  const names = programs.map((each) => each.name);
  throw new ToolError(
    "not_found",
    `No saved program is named ${name}.`,
    `${didYouMean(name, names)}listSavedPrograms() shows them all.`,
  );
}

/** Saving what is already the latest version adds none, so a repeated request is harmless. */
export function addProgramVersion({ store, caller }: Context, draft: Draft): Promise<number> {
  const key = { private_to: shelfOf(caller), name: draft.name };
  return store.state.transaction().execute(async (transaction) => {
    await store.stateBackend.lock(transaction, `saved program ${draft.name}`);
    const { version = 0, ...latest } =
      (await transaction
        .selectFrom("saved_programs")
        .select(["version", "name", "description", "code", "input_schema"])
        .where((row) => row.and(key))
        .orderBy("version", "desc")
        .limit(1)
        .executeTakeFirst()) ?? {};
    if (isDeepStrictEqual(latest, draft)) return version;
    const input_schema = draft.input_schema && json(draft.input_schema);
    await transaction
      .insertInto("saved_programs")
      .values({ ...draft, ...key, input_schema, version: version + 1, created_by: caller.id })
      .execute();
    return version + 1;
  });
}

export async function deleteProgramVersions(context: Context, name: string): Promise<number> {
  const { private_to } = await findSavedProgram(context, name);
  const { numDeletedRows } = await context.store.state
    .deleteFrom("saved_programs")
    .where((row) => row.and({ private_to, name }))
    .executeTakeFirstOrThrow();
  return Number(numDeletedRows);
}
