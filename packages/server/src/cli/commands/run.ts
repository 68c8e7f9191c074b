import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { buffer } from "node:stream/consumers";
import { localCaller, messageOf, ToolError } from "@spangate/core";
import type { Command } from "commander";
import { type Approval, type Decision, decide, showCall } from "../../runs/approvals.ts";
import { howToApprove, jsonReply } from "../../runs/json-reply.ts";
import { errorText, valueText } from "../../runs/present.ts";
import type { EndedRun } from "../../runs/runs.ts";
import { stopSignal } from "../lifetime.ts";
import { appFor, wholeNumber } from "../options.ts";
import { print } from "../terminal.ts";

interface RunOptions {
  readonly eval?: string;
  readonly json?: boolean;
  readonly timeoutMs?: number;
  readonly readOnly?: boolean;
  readonly waitForApproval?: boolean;
}

export function runCommand(program: Command): void {
  program
    .command("run")
    .description("run one program and print its value; exits with 1 if it fails")
    .argument("[file]", "the program's file, or - for standard input")
    .option("-e, --eval <code>", "the program itself")
    .option("--json", "print {ok, value, logs} or {ok, error, logs}")
    .option("--timeout-ms <ms>", "time limit of the run", wholeNumber())
    .option("--read-only", "refuse every tool that is not a read")
    .option("--wait-for-approval", "with no terminal to ask on, wait for `spangate approvals` instead of refusing")
    .addHelpText(
      "after",
      "\nExample:\n  spangate run -e 'return (await executeSql(\"SELECT count(*) AS n FROM spans\")).rows'",
    )
    .action(async (file: string | undefined, options: RunOptions, command: Command) => {
      if (options.eval !== undefined && file !== undefined) command.error("Give a file or -e, not both.");
      if (options.eval === undefined && file === undefined && process.stdin.isTTY)
        command.error("Give a file, -e CODE, or - for standard input.");
      const code = options.eval ?? (await readProgram(file ?? "-"));
      const onTerminal = process.stdin.isTTY && process.stderr.isTTY;
      const signal = stopSignal();

      await using app = await appFor(command, { readOnly: options.readOnly, runsProgram: true });
      const mayPause = onTerminal || options.waitForApproval === true;
      let run = await app.runProgram({
        code,
        timeoutMs: options.timeoutMs,
        via: "cli",
        caller: localCaller,
        signal,
        mayPause,
      });
      for (
        let asked: string | undefined;
        run.state === "open";
        run = await app.runs.resume(run.id, localCaller, signal)
      ) {
        if (!run.approval || run.approval.id === asked) continue;
        asked = run.approval.id;
        if (onTerminal) await decide(app.store, asked, await ask(run.approval), localCaller);
        else print(`Waiting to call ${showCall(run.approval)}\n${howToApprove(run.approval)}`, process.stderr);
      }

      const output = options.json ? jsonReply(run) : plainOutput(run);
      if (output !== undefined) print(output);
      app.audit.recordShown(run.id, Buffer.byteLength(output ?? ""));
      if (!run.outcome.ok) process.exitCode = 1;
      await app.jobs.ownFinished(signal);
    });
}

async function readProgram(file: string): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(
      await (file === "-" ? buffer(process.stdin) : readFile(file)),
    );
  } catch (error) {
    throw new ToolError(
      "invalid_input",
      `The program ${file} cannot be read: ${messageOf(error)}.`,
      "Give a UTF-8 file, or the code itself with -e.",
    );
  }
}

/** Prints all but the value to standard error, and gives the value. */
function plainOutput({ outcome }: EndedRun): string | undefined {
  for (const line of [...outcome.logs, ...outcome.notices.map((notice) => `Note: ${notice}`)])
    print(line, process.stderr);
  if (!outcome.ok) print(errorText(outcome.error, outcome.calls), process.stderr);
  else if (outcome.json !== undefined) return valueText(outcome.json);
  return undefined;
}

async function ask(approval: Approval): Promise<Decision> {
  print(`The program wants to call ${showCall(approval)}`, process.stderr);
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question, and mean no.
  const answer = await terminal
    .question(`Allow it? [y]es, [a]ll ${approval.tool} calls of this run, [N]o: `)
    .catch(() => "");
  if (/^y(es)?$/i.test(answer.trim())) return "approved";
  return /^a(ll)?$/i.test(answer.trim()) ? "approved_for_run" : "denied";
}
