import { type UrlParts, urlParts, type WebServices } from "@spangate/sandbox-runtime";

/** Answers one program's `web` requests. A fault goes back as data, so no error of this realm enters the isolate. */
export function serveWeb(): (service: string, args: string) => string {
  const streams = new Map<number, InstanceType<typeof TextDecoder>>();
  const services: WebServices = {
    parseUrl(url, base) {
      const parsed = URL.parse(url, base ?? undefined);
      if (!parsed) throw new TypeError(`Invalid URL: ${url.slice(0, 200)}`);
      return partsOf(parsed);
    },
    changeUrl: (href, part, value) => partsOf(Object.assign(new URL(href), { [part]: value })),
    parseQuery: (query) => [...new URLSearchParams(query)],
    printQuery: (pairs) => new URLSearchParams(pairs).toString(),
    atob: (text) => atob(text),
    btoa: (bytes) => btoa(bytes),
    encodeText: (text) => Buffer.from(text).toString("latin1"),
    encodingOf: (label) => new TextDecoder(label).encoding,
    decodeText(id, bytes, options) {
      const decoder = streams.get(id) ?? new TextDecoder(options.encoding, options);
      if (options.stream) streams.set(id, decoder);
      else streams.delete(id);
      return decoder.decode(Buffer.from(bytes, "latin1"), options);
    },
    randomUuid: () => crypto.randomUUID(),
    now: () => performance.now(),
  };
  return (service, args) => {
    try {
      return JSON.stringify({ value: Reflect.apply(services[service as keyof WebServices], null, JSON.parse(args)) });
    } catch (error) {
      const { name, message } = error as Error;
      return JSON.stringify({ error: { name, message } });
    }
  };
}

function partsOf(url: URL): UrlParts {
  return Object.fromEntries(urlParts.map((part) => [part, url[part]])) as UrlParts;
}
