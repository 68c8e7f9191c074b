import { type Caller, seesProject, ToolError } from "@spangate/core";
import { createNormaliser, type NormalSpan } from "../normalise/normalise.ts";
import { UnstorableSpan } from "../normalise/storable.ts";
import { addRejected, type DecodedSpans } from "../readers/decoded.ts";
import type { RawSpan } from "../span.ts";
import type { Batch } from "./drafts.ts";

export interface WriteOptions {
  /** Overrides the project that the spans name. */
  readonly project?: string;
  readonly caller: Caller;
}

export interface Admitted extends Batch {
  readonly rejected: DecodedSpans["rejected"];
}

function closedProject(project: string): ToolError {
  return new ToolError(
    "forbidden",
    `You may not write to the project ${JSON.stringify(project.slice(0, 200))}.`,
    "Name one of yours in the x-project-name header or the resource's openinference.project.name.",
  );
}

export function checkWriter({ project, caller }: WriteOptions): void {
  if (caller.role === "viewer")
    throw new ToolError("forbidden", "The viewer role cannot write traces.", "Use a key with the ingest role.");
  if (project && !seesProject(caller, project)) throw closedProject(project);
}

/** Normalises what the caller may write, and counts the rest by reason. Throws when it may write none of it. */
export function admit(sent: readonly RawSpan[], options: WriteOptions): Admitted {
  checkWriter(options);
  const { project, caller } = options;
  const normalise = createNormaliser(project);
  const spans: NormalSpan[] = [];
  const rejected: Admitted["rejected"] = [];
  let closed: string | undefined;
  for (const raw of sent) {
    try {
      const span = normalise(raw);
      if (!seesProject(caller, span.project)) {
        closed = span.project;
        throw new UnstorableSpan("project is not one that the sender may write to");
      }
      spans.push(span);
    } catch (error) {
      if (!(error instanceof UnstorableSpan)) throw error;
      addRejected(rejected, error.message, 1);
    }
  }
  if (closed !== undefined && spans.length === 0) throw closedProject(closed);
  return { caller, spans, rejected };
}
