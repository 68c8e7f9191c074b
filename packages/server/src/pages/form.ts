import { ToolError } from "@spangate/core";
import { bodyLimit } from "hono/body-limit";
import type { Visit } from "./visit.ts";

/** A form sends a line break as six bytes, and anything else as at most three for one. */
const MOST_GROWTH = 6;

/** The fields of a posted form, with the line breaks that were typed. */
export async function readForm({ c, app }: Visit): Promise<Record<string, string | undefined>> {
  const { programBytes } = app.limits;
  const onError = (): never => {
    throw new ToolError("limit", `The form is larger than limits.programBytes (${programBytes}).`, "Send less text.");
  };
  await bodyLimit({ maxSize: programBytes * MOST_GROWTH + 1000, onError })(c, async () => undefined);
  const fields = [...new URLSearchParams(await c.req.text())];
  return Object.fromEntries(fields.map(([name, value]) => [name, value.replaceAll("\r\n", "\n")]));
}
