import { readFile } from "node:fs/promises";
import { distPath } from "@spangate/core";

export type Language = "program" | "sql";

export interface Example {
  readonly name: string;
  readonly title: string;
  readonly language: Language;
}

/** Each works on every backend, and on an attached Phoenix database. */
export const examples: readonly Example[] = [
  { name: "failures", title: "The commonest failures", language: "program" },
  { name: "slowest", title: "Where the slowest trace spent its time", language: "program" },
  { name: "report", title: "Save a report as an artifact", language: "program" },
  { name: "schema", title: "The tables that SQL can read", language: "program" },
  { name: "models", title: "Latency by model", language: "sql" },
  { name: "over-time", title: "Model latency over time", language: "sql" },
  { name: "tools", title: "Tools that fail most", language: "sql" },
];

export function exampleText({ name, language }: Example): Promise<string> {
  return readFile(distPath(`examples/${name}.${language === "sql" ? "sql" : "txt"}`), "utf8");
}
