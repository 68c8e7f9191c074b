import { type Caller, ToolError } from "@spangate/core";
import { z } from "zod";
import type { App } from "../app.ts";
import type { RunState } from "./runs.ts";

/** The arguments of `run_program` and the body of `POST /api/run`. Some clients send null for what they leave out. */
const runInput = z.object({
  code: z.string().nullish(),
  timeout_ms: z.coerce.number().int().positive().nullish(),
  resume: z.string().nullish(),
});

export async function runOrResume(
  app: App,
  input: unknown,
  via: "mcp" | "http",
  caller: Caller,
  signal: AbortSignal,
): Promise<RunState> {
  const usage =
    "Send {code} with the program as a string, and optionally timeout_ms; or {resume} alone for a paused run.";
  const parsed = runInput.safeParse(input ?? {});
  if (!parsed.success) throw new ToolError("invalid_input", z.prettifyError(parsed.error), usage);
  const { code, timeout_ms, resume } = parsed.data;
  if (resume && code) throw new ToolError("invalid_input", "Both code and resume were given.", usage);
  if (resume) return app.runs.resume(resume, caller, signal);
  if (typeof code !== "string") throw new ToolError("invalid_input", "The parameter code is missing.", usage);
  return app.runProgram({ code, timeoutMs: timeout_ms ?? undefined, via, caller, signal, mayPause: true });
}
