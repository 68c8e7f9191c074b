import type { Host } from "./bridge.ts";
import { type Change, show } from "./encode.ts";

type Method = (...args: unknown[]) => void;

export function createConsole(host: Host): Record<string, Method> {
  const told = new Set<string>();
  const counts = new Map<unknown, number>();
  const starts = new Map<unknown, number>();
  let open = true;

  function changed({ what, shownAs }: Change): void {
    if (told.has(what)) return;
    told.add(what);
    host("notice", `The logs show ${what} as ${shownAs}.`);
  }

  function format([first, ...rest]: unknown[]): string {
    const head =
      typeof first === "string" && rest.length > 0
        ? first.replace(/%[sdifoOjc%]/g, (mark) => {
            if (mark === "%%") return "%";
            if (rest.length === 0) return mark;
            const value = rest.shift();
            return mark === "%c" ? "" : show(value, changed);
          })
        : show(first, changed);
    return [head, ...rest.map((value) => show(value, changed))].join(" ");
  }

  const printer =
    (prefix: string): Method =>
    (...args) => {
      open = host("log", open && args.length > 0 ? `${prefix}${format(args)}` : "");
    };
  const log = printer("");
  const error = printer("[error] ");
  const first: Method = (value) => log(value);
  const elapsed: Method = (label = "default") => log(`${label}: ${Date.now() - (starts.get(label) ?? Date.now())} ms`);
  const nothing: Method = () => {};
  return {
    log,
    info: log,
    debug: log,
    trace: log,
    group: log,
    groupCollapsed: log,
    dir: first,
    table: first,
    warn: printer("[warn] "),
    error,
    assert: (holds, ...args) => void (holds || error("Assertion failed", ...args)),
    count(label = "default") {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log(`${label}: ${counts.get(label)}`);
    },
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void starts.set(label, Date.now()),
    timeLog: elapsed,
    timeEnd: elapsed,
    groupEnd: nothing,
    clear: nothing,
  };
}
