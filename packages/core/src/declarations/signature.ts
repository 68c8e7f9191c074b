import { callTypes } from "./call-types.ts";
import { type Declarable, pathsOf, spellingOf } from "./paths.ts";
import { comment, shorten } from "./syntax.ts";
import { declareNamed, type NamedTypes, type PrintStyle } from "./type-printer.ts";

const details: Record<"brief" | "full", { summaryChars: number; input: PrintStyle; output: PrintStyle }> = {
  brief: {
    summaryChars: 200,
    input: { depth: 3, chars: 700, noteChars: 0, broken: "unknown" },
    output: { depth: 3, chars: 550, noteChars: 0, broken: "unknown" },
  },
  full: {
    summaryChars: 1200,
    input: { depth: 8, chars: 3500, noteChars: 240, broken: "unknown" },
    output: { depth: 8, chars: 1800, noteChars: 120, broken: "unknown" },
  },
};

/** One tool's declaration, for a model to read. `brief` leaves out the notes on parameters and the deeper types. */
export function signatureOf(tool: Declarable, detail: "brief" | "full" = "full"): string {
  const { summaryChars, input, output } = details[detail];
  const named: NamedTypes = new Map();
  const { object, positional, result } = callTypes(tool, input, output, named);
  const spelling = spellingOf(tool);
  const summary = [
    shorten(tool.summary, summaryChars),
    positional && `Also ${spelling}(${tool.positional.join(", ")}).`,
  ]
    .filter(Boolean)
    .join(" ");
  return [
    ...(summary ? [comment(summary)] : []),
    `${pathsOf(tool).length > 0 ? "" : "function "}${spelling}(${object}): ${result};`,
    ...declareNamed(named),
  ].join("\n");
}
