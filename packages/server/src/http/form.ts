import { ToolError } from "@spangate/core";
import { bodyLimit } from "hono/body-limit";
import type { ServerContext } from "./env.ts";

const SMALL_BYTES = 32 * 1024;

/** The fields of a posted form, with the line breaks that were typed. `limit` names what `maxBytes` follows from. */
export async function readForm(
  c: ServerContext,
  maxBytes = SMALL_BYTES,
  limit = `${maxBytes} bytes`,
): Promise<Record<string, string | undefined>> {
  const onError = (): never => {
    throw new ToolError("limit", `The form is larger than ${limit}.`, "Send less text.");
  };
  await bodyLimit({ maxSize: maxBytes, onError })(c, async () => undefined);
  const fields = [...new URLSearchParams(await c.req.text())];
  return Object.fromEntries(fields.map(([name, value]) => [name, value.replaceAll("\r\n", "\n")]));
}
