import type { Caller, Role } from "@spangate/core";
import { Option } from "commander";

export function roleOption(choices: readonly Role[]): Option {
  return new Option("--role <role>", "what it may do").choices(choices);
}

export function projectOption(): Option {
  return new Option("--project <name>", "limit it to this project; repeat for more").argParser(oneMore);
}

/** Gathers the values of an option that may be repeated. */
export function oneMore(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function describeRights({ name, role, projects }: Omit<Caller, "id">): string {
  return `${name} has the ${role} role in ${projects?.join(", ") ?? "all projects"}`;
}
