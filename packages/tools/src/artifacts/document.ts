import { type Limits, ToolError } from "@spangate/core";
import { type Time, time } from "@spangate/store";
import { z } from "zod";
import { bytesOf, contentFields } from "../records/content.ts";
import { storedName } from "../records/storable.ts";

const contentTypes = new Map([
  ["html", "text/html"],
  ["markdown", "text/markdown"],
  ["md", "text/markdown"],
  ["text", "text/plain"],
  ["csv", "text/csv"],
  ["json", "application/json"],
  ["svg", "image/svg+xml"],
  ["pdf", "application/pdf"],
  ["png", "image/png"],
  ["jpeg", "image/jpeg"],
]);

export const artifactType = storedName.trim().toLowerCase();

/** What `uploadArtifact` takes, and what an agent returns. */
export const documentFields = {
  ...contentFields,
  content: contentFields.content.min(1),
  artifact_type: artifactType
    .optional()
    .describe("html, markdown, text, csv, json, svg, pdf, png, jpeg or a label of your own; default html or markdown"),
  title: storedName.optional(),
  expires_at: z.iso
    .datetime({ offset: true })
    .refine((text) => Date.parse(text) > Date.now(), "It has passed")
    .nullish()
    .describe("When it is deleted. Default: never"),
};

export interface Document {
  readonly content: Uint8Array;
  readonly artifact_type: string;
  readonly content_type: string;
  readonly title: string | undefined;
  readonly expires_at: Time | null;
}

export function toDocument(given: z.output<z.ZodObject<typeof documentFields>>, { fileBytes }: Limits): Document {
  const content = bytesOf(given);
  if (content.length > fileBytes) {
    throw new ToolError(
      "limit",
      `The artifact has ${content.length} bytes, which is over ${fileBytes} (limits.fileBytes).`,
    );
  }
  const seen = given.encoding === "base64" ? "binary" : given.content.trimStart().startsWith("<") ? "html" : "markdown";
  const { artifact_type = seen, title, expires_at } = given;
  return {
    content,
    artifact_type,
    content_type: contentTypes.get(artifact_type) ?? contentTypes.get(seen) ?? "application/octet-stream",
    title,
    expires_at: expires_at ? time(expires_at) : null,
  };
}
