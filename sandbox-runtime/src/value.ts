import type { Host } from "./bridge.ts";
import { type Change, encode } from "./encode.ts";

const MOST_PLACES = 3;

/**
 * Sends the program's value with a notice for each kind of change. If the value holds promises that are not in
 * `settled`, as after `return ids.map(async …)`, nothing is sent and they are returned. The items of
 * an iterator go into `settled` too, since it gives them only once.
 */
export function sendValue(host: Host, value: unknown, settled: Map<unknown, unknown>): Promise<unknown>[] {
  const unsettled: Promise<unknown>[] = [];
  const changes = new Map<string, { readonly places: string[]; count: number }>();

  function changed({ what, shownAs }: Change, path: () => string): void {
    const kind = `${what}, shown as ${shownAs}`;
    const seen = changes.get(kind) ?? { places: [], count: 0 };
    changes.set(kind, seen);
    if (++seen.count <= MOST_PLACES) seen.places.push(`value${path()}`.slice(0, 200));
  }

  function settle(promise: Promise<unknown>): unknown {
    if (settled.has(promise)) return settled.get(promise);
    unsettled.push(promise);
    return null;
  }

  function drain(iterator: Iterable<unknown>): unknown[] {
    if (!settled.has(iterator)) settled.set(iterator, [...iterator]);
    return settled.get(iterator) as unknown[];
  }

  const json = value === undefined ? undefined : encode(value, { changed, settle, drain });
  if (unsettled.length > 0) return unsettled;
  changes.forEach(({ places, count }, kind) => {
    const more = count > MOST_PLACES ? ` and ${count - MOST_PLACES} more` : "";
    host("notice", `${places.join(", ")}${more}: ${kind}.`);
  });
  host("value", json);
  return unsettled;
}
