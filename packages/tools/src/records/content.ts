import { ToolError } from "@spangate/core";
import { z } from "zod";

/** How a file travels through JSON. */
export const contentFields = {
  content: z.string(),
  encoding: z.enum(["text", "base64"]).default("text").describe("base64 for bytes, such as a PDF's"),
};

export function bytesOf({ content, encoding }: z.output<z.ZodObject<typeof contentFields>>): Buffer {
  if (encoding === "text") return Buffer.from(content);
  // Buffer.from skips what it does not know, which would store a damaged file.
  if (/[^\w+/=\s-]/.test(content)) {
    throw new ToolError(
      "invalid_input",
      "The content is not base64.",
      'Leave out any "data:" prefix; for text, leave out encoding.',
    );
  }
  return Buffer.from(content, "base64");
}
