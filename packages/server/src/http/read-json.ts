import { type Limits, ToolError } from "@spangate/core";
import type { Context } from "hono";
import type { ServerEnv } from "./env.ts";

/** The request's JSON, or undefined when it is not JSON. */
export async function readJson(c: Context<ServerEnv>, limits: Limits): Promise<unknown> {
  // The largest thing sent as JSON is a file in base64, or a program in which every character is escaped.
  const mostBytes = Math.ceil(Math.max(limits.fileBytes * 1.4, limits.programBytes * 7));
  const tooLarge = (): ToolError =>
    new ToolError(
      "limit",
      `The request is larger than ${mostBytes} bytes, which follows from limits.programBytes and limits.fileBytes.`,
    );
  if (Number(c.req.header("content-length")) > mostBytes) throw tooLarge();

  const chunks: Buffer[] = [];
  let bytes = 0;
  await new Promise<void>((resolve, reject) => {
    c.env.incoming
      .on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > mostBytes) reject(tooLarge());
        else chunks.push(chunk);
      })
      .on("end", resolve)
      .on("error", () => reject(new ToolError("cancelled", "The client left before the request was complete.")));
  });
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    return undefined;
  }
}
