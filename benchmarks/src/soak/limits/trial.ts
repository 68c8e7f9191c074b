import type { Limits } from "@spangate/core";
import type { Answer, Client } from "../client.ts";

export const MB = 1024 * 1024;

/** Each side gives what went wrong, or nothing. */
export interface Trial {
  readonly limit: keyof Limits;
  /** Tells apart several trials of one limit. */
  readonly variant?: string;
  /** For a limit whose default is too slow to reach: the value it is tried at, on a server of its own. */
  readonly lowered?: number;
  /** It takes as long as the limit, so it runs beside the others. */
  readonly waits?: boolean;
  below(client: Client, limit: number): Promise<Fault>;
  above(client: Client, limit: number): Promise<Fault>;
}

export type Fault = string | undefined;

const show = ({ code, text }: Answer): string => `${code}: ${text.slice(0, 160)}`;

export async function succeeds(pending: Answer | Promise<Answer>, shows = ""): Promise<Fault> {
  const answer = await pending;
  return answer.code === "ok" && answer.text.includes(shows) ? undefined : show(answer);
}

export async function names(limit: keyof Limits, pending: Answer | Promise<Answer>): Promise<Fault> {
  const answer = await pending;
  return answer.text.includes(`limits.${limit}`) ? undefined : `does not name the limit: ${show(answer)}`;
}

export const equals = (found: unknown, wanted: unknown): Fault =>
  String(found) === String(wanted) ? undefined : `${found} in place of ${wanted}`;

export const firstFault = async (faults: readonly Promise<Fault>[]): Promise<Fault> =>
  (await Promise.all(faults)).find(Boolean);

export const times = <Item>(length: number, make: (at: number) => Item): Item[] =>
  Array.from({ length }, (_, at) => make(at));

/** Of more at once than the limit allows, some succeed and the rest are told its name. */
export async function someName(limit: keyof Limits, pending: readonly Promise<Answer>[]): Promise<Fault> {
  const refused = (await Promise.all(pending)).filter(({ code }) => code !== "ok");
  if (refused.length === 0 || refused.length === pending.length)
    return `${refused.length} of ${pending.length} refused`;
  return firstFault(refused.map((answer) => names(limit, answer)));
}
