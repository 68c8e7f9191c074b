import { type Limits, ToolError } from "@spangate/core";
import type { Context } from "hono";
import type { ServerEnv } from "./env.ts";

/** The request's JSON, or undefined when it is not JSON. A route that takes tools' arguments must have room for a file. */
export type ReadJson = (c: Context<ServerEnv>, holds: "program" | "file") => Promise<unknown>;

/** A body up to this size is always read, so that uploads never keep a usual call out. */
const SMALL_BYTES = 64 * 1024;
const LARGEST_AT_ONCE = 3;

export function createJsonReader({ programBytes, fileBytes }: Limits): ReadJson {
  // Every character of a program may be escaped, and a file comes in base64.
  const mostOf = { program: programBytes * 7, file: Math.ceil(Math.max(fileBytes * 1.4, programBytes * 7)) };
  const keysOf = { program: "limits.programBytes", file: "limits.programBytes and limits.fileBytes" };
  let heldBytes = 0;

  const busy = (): ToolError =>
    new ToolError(
      "unavailable",
      `Large requests already hold the server's ${LARGEST_AT_ONCE * mostOf.file} bytes for them, which follows from ${keysOf.file}.`,
      "Nothing ran. Try again shortly.",
    );

  return async (c, holds) => {
    const tooLarge = (): ToolError =>
      new ToolError("limit", `The request is larger than ${mostOf[holds]} bytes, which follows from ${keysOf[holds]}.`);
    if (Number(c.req.header("content-length")) > mostOf[holds]) throw tooLarge();

    const { incoming, outgoing } = c.env;
    const left = (): ToolError => new ToolError("cancelled", "The client left before the request was complete.");
    if (outgoing.destroyed) throw left();
    const chunks: Buffer[] = [];
    let bytes = 0;
    await new Promise<void>((resolve, reject) => {
      function release(): void {
        incoming.off("data", take);
        heldBytes -= bytes;
        bytes = 0;
      }
      function take(chunk: Buffer): void {
        bytes += chunk.length;
        heldBytes += chunk.length;
        chunks.push(chunk);
        const isTooLarge = bytes > mostOf[holds];
        if (!isTooLarge && (bytes <= SMALL_BYTES || heldBytes <= LARGEST_AT_ONCE * mostOf.file)) return;
        release();
        chunks.length = 0;
        reject(isTooLarge ? tooLarge() : busy());
      }
      // What is made from a body lives until the reply.
      outgoing.once("close", release);
      incoming
        .on("data", take)
        .on("end", resolve)
        .on("error", () => reject(left()));
    });
    try {
      return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks.splice(0))));
    } catch {
      return undefined;
    }
  };
}
