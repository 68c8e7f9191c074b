/** Replaces the text from `start` to `end`. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** Edits at one place apply in the order given. Every line keeps its number. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = "";
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(position, edit.start) + edit.text + text.slice(edit.start, edit.end).replace(/[^\n]/g, "");
    position = edit.end;
  }
  return result + text.slice(position);
}
