import { type Caller, seesProject, ToolError } from "@spangate/core";
import { type Database, type Store, sql, type Table, tables } from "@spangate/store";
import type { Transaction } from "kysely";
import { callerColumns, checkedName, newCallerId, storedProjects } from "./callers.ts";
import { hashPassword } from "./passwords.ts";

export interface NewUser extends Omit<Caller, "id"> {
  readonly password: string;
}

export interface UserChange extends Partial<Omit<NewUser, "name">> {
  readonly disabled?: boolean;
  /** Ends every browser session and OAuth grant, as a new password or disabling also does. */
  readonly signOut?: boolean;
}

export interface UserRecord extends Caller {
  readonly disabled: boolean;
  readonly created_at: string;
}

/** A phone capitalises the first letter and adds a space, and that is still the same user. */
export function userName(typed: string): string {
  return typed.trim().normalize("NFKC").toLowerCase().replaceAll("\0", "\ufffd");
}

export async function createUser({ state }: Store, { name, role, projects, password }: NewUser): Promise<Caller> {
  const user = await state
    .insertInto("users")
    .values({
      id: newCallerId("user"),
      name: userName(checkedName(name)),
      role,
      projects: storedProjects(projects),
      password_hash: await hashPassword(password),
    })
    .onConflict((row) => row.column("name").doNothing())
    .returning(callerColumns)
    .executeTakeFirst();
  if (user) return user;
  throw new ToolError("conflict", `A user is already named ${name}.`, "Change that one with `spangate users set`.");
}

export function listUsers({ state }: Store): Promise<UserRecord[]> {
  return state
    .selectFrom("users")
    .select([...callerColumns, "disabled", "created_at"])
    .orderBy("name")
    .execute();
}

function losesProject(before: Caller, after: Caller): boolean {
  return before.projects?.some((project) => !seesProject(after, project)) ?? after.projects !== null;
}

/** Runs, results, jobs and artifacts can quote any project that their maker saw. From now on only admins see these. */
async function disown(transaction: Transaction<Database>, { id }: Caller): Promise<void> {
  for (const [name, { ownerColumn }] of Object.entries<Table>(tables)) {
    if (!ownerColumn) continue;
    const owner = sql.ref(ownerColumn);
    await transaction
      .updateTable(name as keyof Database)
      .set({ [ownerColumn]: `former_${id}` })
      .where(owner, "=", id)
      .execute();
  }
}

export async function changeUser({ state, stateBackend }: Store, name: string, change: UserChange): Promise<Caller> {
  const { role, projects, password, disabled, signOut } = change;
  const password_hash = password === undefined ? undefined : await hashPassword(password);
  return state.transaction().execute(async (transaction) => {
    await stateBackend.lock(transaction, "users");
    const before = await transaction
      .selectFrom("users")
      .select(callerColumns)
      .where("name", "=", userName(name))
      .executeTakeFirst();
    if (!before)
      throw new ToolError("not_found", `No user is named ${name}.`, "`spangate users list` shows every user.");
    const user = await transaction
      .updateTable("users")
      .set({ role: role ?? before.role, projects: projects && storedProjects(projects), password_hash, disabled })
      .where("id", "=", before.id)
      .returning(callerColumns)
      .executeTakeFirstOrThrow();
    if (losesProject(before, user)) await disown(transaction, user);
    if (signOut || disabled || password_hash) {
      await transaction.deleteFrom("browser_sessions").where("user_id", "=", user.id).execute();
      await transaction.deleteFrom("oauth_records").where("user_id", "=", user.id).execute();
    }
    return user;
  });
}
