import { wordsOf } from "../words.ts";

export interface Section {
  readonly heading: string | null;
  readonly page: number | null;
  readonly text: string;
}

export interface Chunk extends Section {
  readonly words: string;
}

const CHUNK_LENGTH = 1200;
const OVERLAP_LENGTH = 150;
const MOST_HEADING_LENGTH = 120;

/** Places to cut, best first. */
const breaks = [/\n\s*\n/g, /[.!?]\s|[。！？]|\n/g, /\s/g];

/** A section begins at each heading outside a code fence. A heading with nothing under it joins the next section. */
export function* markdownSections(markdown: string): Generator<Section> {
  let path: { level: number; title: string }[] = [];
  let lines: string[] = [];
  let hasBody = false;
  let fence: string | undefined;
  const section = (): Section => ({
    heading: path.map(({ title }) => title).join(" > ") || null,
    page: null,
    text: lines.join("\n"),
  });
  for (const line of markdown.split("\n")) {
    const marker = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    if (marker && (!fence || marker.startsWith(fence))) fence = fence ? undefined : marker;
    const level = fence ? undefined : /^(#{1,6})[ \t]+\S/.exec(line)?.[1]?.length;
    if (level) {
      if (hasBody) {
        yield section();
        lines = [];
        hasBody = false;
      }
      const title = line.slice(level).trim().slice(0, MOST_HEADING_LENGTH).toWellFormed();
      path = [...path.filter((above) => above.level < level), { level, title }];
    } else hasBody ||= line.trim() !== "";
    lines.push(line);
  }
  yield section();
}

/** Where the chunk that begins at `start` ends, and where the next begins: earlier, unless a paragraph ends there. */
function nextCut(text: string, start: number): { end: number; next: number } {
  const limit = start + CHUNK_LENGTH;
  if (limit >= text.length) return { end: text.length, next: text.length };
  const earliest = start + CHUNK_LENGTH / 2;
  for (const pattern of breaks) {
    const last = Array.from(text.slice(earliest, limit).matchAll(pattern)).at(-1);
    if (!last) continue;
    const end = earliest + last.index + last[0].length;
    const space = pattern === breaks[0] ? -1 : text.slice(end - OVERLAP_LENGTH, end).search(/\s/);
    return { end, next: space < 0 ? end : end - OVERLAP_LENGTH + space };
  }
  const splitsPair = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  const end = splitsPair ? limit - 1 : limit;
  return { end, next: end };
}

export function* chunksOf(sections: Iterable<Section>): Generator<Chunk> {
  for (const { heading, page, text: whole } of sections) {
    for (let start = 0; start < whole.length; ) {
      const { end, next } = nextCut(whole, start);
      const text = whole.slice(start, end).trim();
      if (text) yield { heading, page, text, words: wordsOf(`${heading ?? ""} ${text}`).join(" ") };
      start = next;
    }
  }
}
