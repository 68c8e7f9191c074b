import { type Role, roles } from "@spangate/core";
import { type Command, Option } from "commander";
import type { UserChange } from "../../auth/users.ts";
import { appFor } from "../options.ts";
import { readPassword } from "../read-password.ts";
import { describeRights, projectOption, roleOption } from "../rights-options.ts";
import { print, textTable } from "../terminal.ts";

const userRoles = roles.filter((role) => role !== "ingest");

interface RightsOptions {
  readonly role: Role;
  readonly project?: string[];
}

export function usersCommand(program: Command): void {
  const users = program.command("users").description("manage the people who sign in to pages and MCP clients");

  users
    .command("create")
    .description("make a user; the password is asked for, or read from stdin")
    .requiredOption("--name <name>", "what they sign in as")
    .addOption(roleOption(userRoles).makeOptionMandatory())
    .addOption(projectOption())
    .action(async ({ name, role, project }: RightsOptions & { name: string }, command: Command) => {
      const password = await readPassword();
      await using app = await appFor(command);
      const { createUser } = await import("../../auth/users.ts");
      print(`${describeRights(await createUser(app.store, { name, role, projects: project ?? null, password }))}.`);
    });

  users
    .command("list")
    .description("show every user's rights and state")
    .option("--json", "print them as JSON")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      await using app = await appFor(command);
      const all = await (await import("../../auth/users.ts")).listUsers(app.store);
      const rows = all.map(({ name, role, projects, disabled }) => [
        ...[name, role, projects?.join(", ") ?? "all"],
        disabled ? "disabled" : "active",
      ]);
      print(json ? JSON.stringify(all) : textTable(["name", "role", "projects", "status"], rows));
    });

  users
    .command("set")
    .description("change a user's role or projects, from their next request on")
    .argument("<name>")
    .addOption(roleOption(userRoles))
    .addOption(projectOption())
    .addOption(new Option("--all-projects", "lift the limit to some projects").conflicts("project"))
    .action((name: string, options: Partial<RightsOptions> & { allProjects?: boolean }, command: Command) => {
      const { role, project, allProjects } = options;
      if (!role && !project && !allProjects) command.error("Give --role, --project or --all-projects.");
      return change(command, name, { role, projects: allProjects ? null : project });
    });

  users
    .command("password")
    .description("set a new password, and sign the user out everywhere")
    .argument("<name>")
    .action(async (name: string, _options: unknown, command: Command) =>
      change(command, name, { password: await readPassword() }, "has a new password, and is signed out everywhere"),
    );

  const switches = [
    ["revoke", "sign a user out of every browser and MCP client", { signOut: true }, "is signed out everywhere"],
    ["disable", "shut a user out, and stop their scheduled work", { disabled: true }, "is disabled"],
    ["enable", "let a disabled user sign in again", { disabled: false }, "can sign in"],
  ] as const;
  for (const [verb, description, effect, outcome] of switches) {
    users
      .command(verb)
      .description(description)
      .argument("<name>")
      .action((name: string, _options: unknown, command: Command) => change(command, name, effect, outcome));
  }
}

async function change(command: Command, name: string, effect: UserChange, outcome?: string): Promise<void> {
  await using app = await appFor(command);
  const user = await (await import("../../auth/users.ts")).changeUser(app.store, name, effect);
  print(outcome ? `${user.name} ${outcome}.` : `${describeRights(user)}.`);
}
