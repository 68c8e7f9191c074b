export const roles = ["viewer", "member", "admin", "ingest"] as const;
export type Role = (typeof roles)[number];

export interface Caller {
  /** Stable, and stored as the owner of runs, results and jobs. */
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  /** The only projects this caller may see, or null for all. */
  readonly projects: readonly string[] | null;
}

/** Whoever is at the CLI, on stdio, or on loopback with auth off. */
export const localCaller: Caller = { id: "local", name: "local", role: "admin", projects: null };

export function seesProject(caller: Caller, project: string): boolean {
  return caller.projects === null || caller.projects.includes(project);
}

/** Whether the caller may see other callers' runs and results, which can hold data of any project. */
export function seesEveryOwner(caller: Caller): boolean {
  return caller.role === "admin" && caller.projects === null;
}

/** Work that outlives its request was allowed on the rights that its caller had then, so it ends with them. */
export function keepsRights(then: Caller, now: Caller | undefined): boolean {
  return now?.role === then.role && JSON.stringify(now.projects) === JSON.stringify(then.projects);
}
