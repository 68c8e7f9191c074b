import { ToolError } from "@spangate/core";

/** A writer looks up what it refers to, so a foreign key fails only when another has deleted that row since. */
export function referenceGone(cause: unknown): ToolError {
  const message = "Something that this write refers to has just been deleted.";
  return new ToolError("conflict", message, "Look it up again.", { cause });
}

export function deadlocked(cause: unknown): ToolError {
  return new ToolError("conflict", "This write clashed with another, and was undone.", "Try again.", { cause });
}
