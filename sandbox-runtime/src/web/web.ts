import { deserialize, serialize } from "@ungap/structured-clone";
import type { Host, webGlobalNames } from "../bridge.ts";
import { connect } from "./services.ts";
import { textGlobals } from "./text.ts";
import { urlGlobals } from "./url.ts";

/** A bundle of its own, which an isolate compiles only when its program names one of these. */
export function install(host: Host): Record<(typeof webGlobalNames)[number], unknown> {
  const ask = connect(host);
  const origin = ask("now");
  return {
    ...urlGlobals(ask),
    ...textGlobals(ask),
    atob: (text: unknown) => ask("atob", String(text)),
    btoa: (bytes: unknown) => ask("btoa", String(bytes)),
    structuredClone: (value: unknown) => deserialize(serialize(value)),
    crypto: { randomUUID: () => ask("randomUuid") },
    performance: { now: () => ask("now") - origin },
  };
}
