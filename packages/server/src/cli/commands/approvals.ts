import { localCaller, ToolError } from "@spangate/core";
import type { Command } from "commander";
import { type Decision, decide, pendingApprovals, showCall } from "../../runs/approvals.ts";
import { appFor } from "../options.ts";
import { print } from "../terminal.ts";

export function approvalsCommand(program: Command): void {
  const approvals = program.command("approvals").description("list, approve or deny the calls that wait for a person");

  approvals
    .command("list", { isDefault: true })
    .description("show each waiting call with its real arguments")
    .option("--json", "print them as JSON")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      await using app = await appFor(command);
      const pending = await pendingApprovals(app.store, localCaller);
      if (json) print(JSON.stringify(pending));
      else if (pending.length === 0) print("No call is waiting for approval.");
      else
        print(
          pending
            .map(
              (approval) =>
                `${approval.id}  asked by ${approval.caller} at ${approval.created_at}\n${showCall(approval)}`,
            )
            .join("\n\n"),
        );
    });

  approvals
    .command("approve")
    .description("let one waiting call run")
    .argument("<id>", "from `spangate approvals`")
    .option("--rest-of-run", "also allow that tool for the rest of the run")
    .action((id: string, { restOfRun }: { restOfRun?: boolean }, command: Command) =>
      answer(command, id, restOfRun ? "approved_for_run" : "approved"),
    );

  approvals
    .command("deny")
    .description("refuse one waiting call; the program gets an error that it can catch")
    .argument("<id>", "from `spangate approvals`")
    .action((id: string, _options: unknown, command: Command) => answer(command, id, "denied"));
}

async function answer(command: Command, id: string, decision: Decision): Promise<void> {
  await using app = await appFor(command);
  if (!(await decide(app.store, id, decision, localCaller))) {
    throw new ToolError(
      "not_found",
      `No call is waiting under the id ${id}.`,
      "`spangate approvals` lists those that are. Use the server's --db.",
    );
  }
  print(decision === "denied" ? "Denied." : "Approved.");
}
