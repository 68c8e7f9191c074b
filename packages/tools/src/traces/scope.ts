import { type Caller, didYouMean, ToolError } from "@spangate/core";
import { type Relations, sql } from "@spangate/store";
import type { AliasedRawBuilder } from "kysely";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { type Identifier, identifier, rowidOrNone } from "../records/identify.ts";

export const projectIdentifier = identifier.describe("A project's name or id");
export const anyProject = identifier.optional().describe("A project's name or id. Default: all");

/** The rows of a table that the caller may see. */
export function visible<Name extends keyof Relations, Alias extends string>(
  { store, caller }: ToolContext,
  table: Name,
  alias: Alias,
): AliasedRawBuilder<Relations[Name], Alias> {
  return store.relation(table, caller).as(alias);
}

function withProjects(context: ToolContext, projects: Caller["projects"]): ToolContext {
  return { ...context, caller: { ...context.caller, projects } };
}

/** For rows that hang from ones already found to be visible. The scope would only draw the planner to a worse index. */
export const beyondScope = (context: ToolContext): ToolContext => withProjects(context, null);

/** Digits are a name before they are a row id. A project out of the caller's sight is not found like any other. */
export async function findProject(context: ToolContext, project: Identifier): Promise<Relations["projects"]> {
  const projects = context.store.db.selectFrom(visible(context, "projects", "p"));
  const rowid = rowidOrNone("Project", project);
  const rows = await projects
    .selectAll()
    .where(sql<boolean>`(name = ${String(project)} or id = ${rowid})`)
    .execute();
  const byId = rows.find((row) => row.id === rowid);
  const isId = typeof project === "number" || project === globalId("Project", rowid);
  const found = (isId ? byId : undefined) ?? rows.find((row) => row.name === String(project)) ?? byId;
  if (found) return found;
  const names = (await projects.select("name").limit(1000).execute()).map(({ name }) => name);
  throw new ToolError(
    "not_found",
    `No project is "${project}".`,
    `${didYouMean(String(project), names)}Look with listProjects.`,
  );
}

/** The same call, seeing only the named project. */
export async function inProject(context: ToolContext, project: Identifier | undefined): Promise<ToolContext> {
  return project === undefined ? context : withProjects(context, [(await findProject(context, project)).name]);
}
