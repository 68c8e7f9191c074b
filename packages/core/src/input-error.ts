import { z } from "zod";
import { ToolError } from "./errors.ts";
import { didYouMean } from "./nearest.ts";
import type { Tool } from "./tool.ts";

const MOST_ISSUES = 5;

/** Names each wrong parameter and the ones that the tool takes. */
export function inputError(tool: Tool<never>, issues: readonly z.core.$ZodIssue[]): ToolError {
  const parameters = Object.keys(tool.inputSchema.properties ?? {});
  const problems = issues.slice(0, MOST_ISSUES).map((issue) => {
    if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
      return issue.keys.map((key) => `It has no parameter "${key}". ${didYouMean(key, parameters)}`.trim()).join(" ");
    }
    return `${z.core.toDotPath(issue.path) || "The argument"}: ${issue.message}.`;
  });
  return new ToolError(
    "invalid_input",
    `Bad input for ${tool.name}. ${problems.join(" ")}`,
    `It takes {${parameters.join(", ")}}.`,
  );
}
