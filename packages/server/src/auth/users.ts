import { type Caller, ToolError } from "@spangate/core";
import { type Store, sql } from "@spangate/store";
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

export async function changeUser({ state }: Store, name: string, change: UserChange): Promise<Caller> {
  const { role, projects, password, disabled, signOut } = change;
  const password_hash = password === undefined ? undefined : await hashPassword(password);
  return state.transaction().execute(async (transaction) => {
    const user = await transaction
      .updateTable("users")
      .set({ role: role ?? sql.ref("role"), projects: projects && storedProjects(projects), password_hash, disabled })
      .where("name", "=", userName(name))
      .returning(callerColumns)
      .executeTakeFirst();
    if (!user) throw new ToolError("not_found", `No user is named ${name}.`, "`spangate users list` shows every user.");
    if (signOut || disabled || password_hash) {
      await transaction.deleteFrom("browser_sessions").where("user_id", "=", user.id).execute();
      await transaction.deleteFrom("oauth_records").where("user_id", "=", user.id).execute();
    }
    return user;
  });
}
