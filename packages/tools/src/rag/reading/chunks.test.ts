import * as fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf, markdownSections } from "./chunks.ts";

const piece = fc.constantFrom(
  "word ",
  "End. ",
  "\n",
  "\n\n",
  "\n# Title\n",
  "\n```\n",
  "😀".repeat(401),
  "x".repeat(701),
);

test("chunks are short and well formed, and hold every character of the text in order", () => {
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 300, size: "max" }), (pieces) => {
      const chunks = Array.from(chunksOf(markdownSections(pieces.join(""))), ({ text }) => text);
      expect(chunks.filter((text) => text.length > 1200 || !text.isWellFormed())).toEqual([]);
      const wanted = pieces.join("").replace(/\s/g, "");
      let found = 0;
      for (const unit of chunks.join("").split("")) if (unit === wanted[found]) found++;
      expect(found).toBe(wanted.length);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a phrase that a cut would split is whole in the next chunk", () => {
  const text = `${"word ".repeat(238)}alpha beta gamma delta`;
  expect(Array.from(chunksOf([{ heading: null, page: null, text }])).at(-1).text).toContain("alpha beta gamma delta");
});
