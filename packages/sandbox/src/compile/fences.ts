const FENCE = /^\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$/;
const PROGRAM_LANGUAGES = /^(js|jsx|mjs|javascript|ts|tsx|mts|typescript|node)$/i;

/** The code inside Markdown fences. All else is blanked, not removed, so each line keeps its number. */
export function unfence(text: string): string | undefined {
  const lines = text.split("\n");
  const blocks: { readonly language: string; readonly from: number; to: number; readonly fence: string }[] = [];
  let open: (typeof blocks)[number] | undefined;
  for (const [index, line] of lines.entries()) {
    const [, fence, language = ""] = FENCE.exec(line) ?? [];
    if (!fence) continue;
    if (!open) {
      open = { language, fence, from: index + 1, to: lines.length };
      blocks.push(open);
    } else if (language === "" && fence.startsWith(open.fence)) {
      open.to = index;
      open = undefined;
    }
  }
  const [first] = blocks;
  if (!first) return undefined;
  // A fence with nothing after it closes code whose opening fence was lost.
  if (lines.slice(first.from).every((line) => line.trim() === "")) return lines.slice(0, first.from - 1).join("\n");
  // Beside a block that says it is code, one that names no language is likely to be its output.
  const programs = [PROGRAM_LANGUAGES, /^$/]
    .map((languages) => blocks.filter(({ language }) => languages.test(language)))
    .find((found) => found.length > 0);
  const kept = lines.map(() => "");
  for (const { from, to } of programs ?? blocks) {
    for (let index = from; index < to; index++) kept[index] = lines[index] ?? "";
  }
  return kept.join("\n");
}

/** The code between a fence at the very start and one at the very end, even if they share its lines or it holds others. */
export function peel(text: string): string | undefined {
  const opening = /^\s*(`{3,}|~{3,})(?:[\w+#-]+[^\S\n]*(?=\n)|(?:js|ts|javascript|typescript)\b)?/i.exec(text);
  const fence = opening?.[1];
  const trimmed = text.trimEnd();
  if (!fence || !trimmed.endsWith(fence)) return undefined;
  return opening[0].replace(/[^\n]/g, "") + trimmed.slice(opening[0].length, -fence.length);
}
