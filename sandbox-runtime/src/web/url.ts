import { type UrlParts, urlParts } from "../bridge.ts";
import type { Ask } from "./services.ts";

type Pair = [name: string, value: string];

export function urlGlobals(ask: Ask): { URL: unknown; URLSearchParams: unknown } {
  /** The URL that each `url.searchParams` reads from and writes to. */
  const owners = new WeakMap<object, { search: string }>();

  class URLSearchParams {
    #own: Pair[];

    constructor(init: string | Iterable<unknown[]> | Record<string, unknown> = "") {
      this.#own =
        typeof init === "object" && init !== null
          ? Array.from(Symbol.iterator in init ? init : Object.entries(init), ([name, value]) => pair(name, value))
          : ask("parseQuery", String(init ?? ""));
    }

    get #pairs(): Pair[] {
      const owner = owners.get(this);
      return owner ? ask("parseQuery", owner.search) : this.#own;
    }

    #change(edit: (pairs: Pair[]) => Pair[]): void {
      this.#own = edit(this.#pairs);
      const owner = owners.get(this);
      if (owner) owner.search = ask("printQuery", this.#own);
    }

    get size(): number {
      return this.#pairs.length;
    }

    get(name: unknown): string | null {
      return this.getAll(name)[0] ?? null;
    }

    getAll(name: unknown): string[] {
      return this.#pairs.filter(matching(name)).map(([, value]) => value);
    }

    has(name: unknown, value?: unknown): boolean {
      return this.#pairs.some(matching(name, value));
    }

    append(name: unknown, value: unknown): void {
      this.#change((pairs) => {
        pairs.push(pair(name, value));
        return pairs;
      });
    }

    set(name: unknown, value: unknown): void {
      this.#change((pairs) => {
        const matches = matching(name);
        const first = pairs.findIndex(matches);
        return pairs.filter((old) => !matches(old)).toSpliced(first < 0 ? pairs.length : first, 0, pair(name, value));
      });
    }

    delete(name: unknown, value?: unknown): void {
      this.#change((pairs) => pairs.filter((old) => !matching(name, value)(old)));
    }

    sort(): void {
      this.#change((pairs) => pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
    }

    forEach(visit: (value: string, name: string, all: this) => void, receiver?: unknown): void {
      for (const [name, value] of this) visit.call(receiver, value, name, this);
    }

    entries(): Iterator<Pair> {
      return this.#pairs.map(([name, value]) => pair(name, value)).values();
    }

    keys(): Iterator<string> {
      return this.#pairs.map(([name]) => name).values();
    }

    values(): Iterator<string> {
      return this.#pairs.map(([, value]) => value).values();
    }

    [Symbol.iterator](): Iterator<Pair> {
      return this.entries();
    }

    get [Symbol.toStringTag](): string {
      return "URLSearchParams";
    }

    toString(): string {
      return ask("printQuery", this.#pairs);
    }
  }

  class URL {
    declare search: string;
    #parts: UrlParts;
    readonly #searchParams = new URLSearchParams();

    static {
      for (const part of urlParts) {
        Object.defineProperty(URL.prototype, part, {
          get(this: URL) {
            return this.#parts[part];
          },
          set(this: URL, value: unknown) {
            if (part !== "origin") this.#parts = ask("changeUrl", this.#parts.href, part, String(value));
          },
        });
      }
    }

    static parse(url: unknown, base?: unknown): URL | null {
      try {
        return new URL(url, base);
      } catch {
        return null;
      }
    }

    static canParse(url: unknown, base?: unknown): boolean {
      return URL.parse(url, base) !== null;
    }

    constructor(url: unknown, base?: unknown) {
      this.#parts = ask("parseUrl", String(url), base === undefined ? null : String(base));
      owners.set(this.#searchParams, this);
    }

    get searchParams(): URLSearchParams {
      return this.#searchParams;
    }

    toString(): string {
      return this.#parts.href;
    }

    toJSON(): string {
      return this.#parts.href;
    }
  }

  return { URL, URLSearchParams };
}

function pair(name: unknown, value: unknown): Pair {
  return [String(name), String(value)];
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
}
