import { stripVTControlCharacters } from "node:util";
import { messageOf, ToolError } from "@spangate/core";
import type { HtmlToTextOptions } from "html-to-text";
import { type Chunk, chunksOf, markdownSections, type Section } from "./chunks.ts";

export const formats = ["text", "markdown", "html", "pdf"] as const;
export type Format = (typeof formats)[number];

export interface Document {
  readonly bytes: Uint8Array;
  readonly format: Format;
  readonly charset: string;
  /** `limits.fileBytes`, which also bounds the text that a compressed file gives. */
  readonly mostBytes: number;
}

/** What a chunk costs to store and index beyond its text, so that a file of tiny sections is bounded too. */
const CHUNK_OVERHEAD = 100;

const unreadable = (message: string, hint?: string): ToolError => new ToolError("invalid_input", message, hint);

function decode({ bytes, charset }: Document): string {
  const hint = "Save it as UTF-8 text, Markdown, HTML or PDF, or name its charset, such as windows-1252 or utf-16le.";
  let text: string;
  try {
    text = new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(`It is not ${charset} text.`, hint);
  }
  if (text.includes("\0")) throw unreadable(`It holds NUL bytes, so it is not ${charset} text.`, hint);
  // A saved log's colour codes would join the words that follow them.
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n");
}

const asMarkdown: HtmlToTextOptions = {
  wordwrap: false,
  formatters: {
    markdownHeading(element, walk, builder) {
      builder.openBlock({ leadingLineBreaks: 2 });
      builder.addInline(`${"#".repeat(Number(element.name?.[1]))} `);
      walk(element.children, builder);
      builder.closeBlock({ trailingLineBreaks: 2 });
    },
    fenced(element, walk, builder) {
      builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
      walk(element.children, builder);
      builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (code) => `~~~\n${code}\n~~~` });
    },
  },
  selectors: [
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, format: "markdownHeading" })),
    ...["img", "svg", "nav", "template", "noscript"].map((selector) => ({ selector, format: "skip" })),
    ...["tr", "dt", "dd", "figcaption", "summary", "title"].map((selector) => ({ selector, format: "block" })),
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    { selector: "pre", format: "fenced" },
    { selector: "a", options: { ignoreHref: true } },
  ],
};

async function pdfSections(bytes: Uint8Array): Promise<Section[]> {
  const { extractText } = await import("unpdf");
  const { text: pages } = await extractText({ data: new Uint8Array(bytes), verbosity: 0 }).catch((error: unknown) => {
    throw unreadable(`It cannot be read as a PDF: ${messageOf(error)}`, "Export it again, with no password.");
  });
  // A glyph that the font does not name comes out as NUL.
  return pages.map((text, index) => ({
    heading: null,
    page: index + 1,
    text: text.replaceAll("\0", " ").toWellFormed(),
  }));
}

async function sectionsOf(document: Document): Promise<Iterable<Section>> {
  if (document.format === "pdf") return pdfSections(document.bytes);
  const text = decode(document);
  if (document.format === "text") return [{ heading: null, page: null, text }];
  if (document.format === "markdown") return markdownSections(text);
  const { convert } = await import("html-to-text");
  return markdownSections(convert(text, asMarkdown));
}

/** Takes as long and as much memory as the file makes it, so a server calls it through `readApart`. */
export async function readDocument(document: Document): Promise<Chunk[]> {
  const chunks: Chunk[] = [];
  let size = 0;
  for (const chunk of chunksOf(await sectionsOf(document))) {
    size += chunk.text.length + CHUNK_OVERHEAD;
    if (size > 2 * document.mostBytes) {
      throw new ToolError(
        "limit",
        `Its chunks take more than twice ${document.mostBytes} bytes (limits.fileBytes).`,
        "Split it.",
      );
    }
    chunks.push(chunk);
  }
  if (chunks.length > 0) return chunks;
  throw unreadable("It holds no text.", document.format === "pdf" ? "A scan needs OCR first." : undefined);
}
