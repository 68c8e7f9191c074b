import { z } from "zod";

/** `external` is an upstream tool that is not marked read-only: it may change anything outside Spangate. */
export type Effect = "read" | "write" | "spend" | "delete" | "external";

const verdicts = ["deny", "ask", "allow"] as const;
export type Verdict = (typeof verdicts)[number];

/** The `policy` section of the config: tool patterns, where `*` matches any text. */
export const policySchema = z.record(z.string(), z.enum(verdicts));

export interface Policy {
  /** Refuses every effect but `read`, whatever the patterns say. */
  readonly readOnly: boolean;
  verdict(tool: { readonly name: string; readonly aliases: readonly string[]; readonly effect: Effect }): Verdict;
}

/** The pattern with the most literal text decides, and of two equal ones the stricter. */
export function createPolicy(patterns: Readonly<Record<string, Verdict>> = {}, readOnly = false): Policy {
  const rules = Object.entries(patterns)
    .map(([pattern, verdict]) => ({
      verdict,
      weight: pattern.replaceAll("*", "").length,
      matcher: new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "s"),
    }))
    .sort((a, b) => b.weight - a.weight || verdicts.indexOf(a.verdict) - verdicts.indexOf(b.verdict));
  return {
    readOnly,
    verdict: ({ name, aliases, effect }) =>
      rules.find(({ matcher }) => matcher.test(name) || aliases.some((alias) => matcher.test(alias)))?.verdict ??
      (effect === "delete" || effect === "external" ? "ask" : "allow"),
  };
}
