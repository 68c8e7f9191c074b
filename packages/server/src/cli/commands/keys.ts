import { type Role, roles } from "@spangate/core";
import { type Command, InvalidArgumentError } from "commander";
import { appFor } from "../options.ts";
import { describeRights, projectOption, roleOption } from "../rights-options.ts";
import { print, textTable } from "../terminal.ts";

const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function expiry(text: string): Date | "never" {
  if (text === "never") return text;
  const [, count, unit = ""] = /^(\d+)([smhd])$/.exec(text) ?? [];
  const date = new Date(count ? Date.now() + Number(count) * (unitMs[unit] ?? 0) : text);
  const isExact = count !== undefined || date.toJSON()?.slice(0, 10) === text;
  if (isExact && date.getTime() > Date.now() && date.getUTCFullYear() <= 9999) return date;
  throw new InvalidArgumentError("Give a time from now, such as 30d or 12h, a future day as YYYY-MM-DD, or never.");
}

interface CreateOptions {
  readonly name: string;
  readonly role: Role;
  readonly project?: string[];
  readonly expires?: Date | "never";
}

export function keysCommand(program: Command): void {
  const keys = program.command("keys").description("create, list and revoke API keys");

  keys
    .command("create")
    .description("make a key, and print it this once")
    .requiredOption("--name <name>", "who or what holds it")
    .addOption(roleOption(roles).makeOptionMandatory())
    .addOption(projectOption())
    .option("--expires <when>", "30d, 12h, a day as YYYY-MM-DD, or never (default: 90d; never for ingest)", expiry)
    .action(async ({ name, role, project, expires }: CreateOptions, command: Command) => {
      await using app = await appFor(command);
      const { createKey } = await import("../../auth/keys.ts");
      // An exporter drops the spans that are refused, and nobody is there to see its key expire.
      const end = expires ?? expiry(role === "ingest" ? "never" : "90d");
      const rights = { name, role, projects: project ?? null };
      const { id, key } = await createKey(app.store, { ...rights, expiresAt: end === "never" ? null : end });
      print(key);
      const until = end === "never" ? "with no expiry" : `until ${end.toISOString()}`;
      print(`Made ${id}: ${describeRights(rights)}, ${until}. The key cannot be shown again.`, process.stderr);
    });

  keys
    .command("list")
    .description("show every key's rights and state, but not the key")
    .option("--json", "print them as JSON")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      await using app = await appFor(command);
      const all = await (await import("../../auth/keys.ts")).listKeys(app.store);
      const rows = all.map(({ id, name, role, projects, expires_at, status }) => [
        ...[id, name, role, projects?.join(", ") ?? "all"],
        ...[expires_at?.slice(0, 10) ?? "never", status],
      ]);
      print(json ? JSON.stringify(all) : textTable(["id", "name", "role", "projects", "expires", "status"], rows));
    });

  keys
    .command("revoke")
    .description("stop a key at once, on every replica")
    .argument("<key>", "its id or name, or the key itself")
    .action(async (which: string, _options: unknown, command: Command) => {
      await using app = await appFor(command);
      const { id, name } = await (await import("../../auth/keys.ts")).revokeKey(app.store, which);
      print(`Revoked ${id} (${name}).`);
    });
}
