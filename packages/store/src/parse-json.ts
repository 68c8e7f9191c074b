/** Whether JSON text may hold an integer that a double would round. */
export function mayHoldLongInteger(text: string): boolean {
  return /(?:^|[:,[])\s*-?\d{16,}\s*(?:[,\]}]|$)/.test(text);
}

/** Parses stored JSON. An integer past 2^53 becomes its digits, as text, instead of being rounded. */
export function parseJson(text: string, onLongInteger?: () => void): unknown {
  if (!mayHoldLongInteger(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context?: { source?: string }) => {
    if (typeof value !== "number" || Number.isSafeInteger(value) || !/^-?\d+$/.test(context?.source ?? ""))
      return value;
    onLongInteger?.();
    return context?.source;
  });
}
