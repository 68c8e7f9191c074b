import { didYouMean, ToolError } from "@spangate/core";

export const PARTS = ["input", "output", "metadata"] as const;
export type Part = (typeof PARTS)[number];

/** The columns or keys of a file that the user assigned to each part of an example. */
export type FieldChoice = Partial<Readonly<Record<Part, readonly string[]>>>;

/** Where one field goes. `whole` fields give the part itself when they hold an object. */
export interface Route {
  readonly part: Part | "splits";
  readonly key: string;
  readonly whole: boolean;
}

const OUTPUT_NAME = /^(output([_ ].+)?|(expected|reference)([_ ](output|answer))?|answer|ground[_ ]truth)$/i;

/** `input` is complete when the file spells it out, and then the fields left over are metadata. */
export function routeField(name: string, choice: FieldChoice, inputIsComplete: boolean): Route {
  const [, prefix, key] = /^(input|output|metadata)(?:\.(.+))?$/is.exec(name) ?? [];
  const named = prefix?.toLowerCase() as Part | undefined;
  const part = PARTS.find((candidate) => choice[candidate]?.includes(name)) ?? named;
  if (part && part === named) return { part, key: key ?? part, whole: key === undefined };
  if (part) return { part, key: name, whole: false };
  if (name.toLowerCase() === "splits") return { part: "splits", key: name, whole: false };
  if (!choice.output && OUTPUT_NAME.test(name)) return { part: "output", key: name, whole: false };
  const isMetadata = inputIsComplete || choice.input !== undefined || /^metadata_/i.test(name);
  return { part: isMetadata ? "metadata" : "input", key: name, whole: false };
}

export function checkChoice(choice: FieldChoice, names: readonly string[]): void {
  const seen = new Set<string>();
  for (const part of PARTS) {
    for (const name of choice[part] ?? []) {
      if (!names.includes(name)) {
        throw new ToolError(
          "invalid_input",
          `--${part} names "${name}", which the file does not have.`,
          `${didYouMean(name, names)}It has ${names.slice(0, 50).join(", ")}.`,
        );
      }
      if (seen.has(name)) throw new ToolError("invalid_input", `"${name}" is assigned twice.`, "Give it one part.");
      seen.add(name);
    }
  }
}
