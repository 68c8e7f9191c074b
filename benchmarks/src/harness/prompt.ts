import { decimals } from "../questions/grade.ts";
import type { Question, Subject } from "../questions/index.ts";

/** The same words in every mode and for both drivers. */
export function promptFor(question: Question, subject: Subject): string {
  const columns = Object.entries(question.columns).map(([name, kind]) => {
    const form = kind === "time" ? "ISO 8601" : decimals[kind] && `${decimals[kind]} or more decimals`;
    return form ? `${name} (${form})` : name;
  });
  return `Project: ${subject.project}. ${question.wording(subject)} End with the exact answer as a JSON array of objects with the keys ${columns.join(", ")}.`;
}

/** The array that a reply ends its answer with, whatever prose or code fence is around it. */
export function rowsIn(reply: string): unknown {
  for (const { index } of [...reply.matchAll(/\[(?=\s*\{)/g)].reverse()) {
    for (const end of reply.slice(index).matchAll(/\}\s*\]/g)) {
      try {
        return JSON.parse(reply.slice(index, index + end.index + end[0].length));
      } catch {
        // That bracket was inside a string, or closed something else.
      }
    }
  }
  return undefined;
}
