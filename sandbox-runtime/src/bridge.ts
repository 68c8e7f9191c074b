/** What the worker does for the guest. Only strings and numbers cross, in either direction. */
export interface HostRequests {
  /** `args` is the JSON of the argument list. */
  call(id: number, tool: string, args: string): void;
  /** False once the logs are full, after which a line need only be counted. */
  log(line: string): boolean;
  notice(text: string): void;
  value(json: string | undefined): void;
  /** The JSON of a `Failure`. */
  failure(json: string): void;
  isTool(name: string): boolean;
  input(): string | undefined;
  /** The source of the web globals' bundle. */
  webBundle(): string;
  /** Runs one of `WebServices`, with JSON both ways. */
  web(service: string, args: string): string;
}

export type Host = <Name extends keyof HostRequests>(
  name: Name,
  ...args: Parameters<HostRequests[Name]>
) => ReturnType<HostRequests[Name]>;

export type GuestEvent =
  /** `text` is the source of an async function. */
  | "start"
  /** `text` is the JSON that call `id` gave. */
  | "result"
  /** `text` is the JSON of the `CallError` of call `id`. */
  | "error"
  | "timer"
  /** `text` is the JSON of a `Rejection` of a promise that the guest was not watching. */
  | "unhandled"
  /** Sent when the microtasks have run. The answer is `AGAIN`, or the milliseconds until the next timer. */
  | "poll";

export type Guest = (event: GuestEvent, id: number, text: string) => number;

export const AGAIN = -1;

/** The program's name in stack traces. */
export const PROGRAM_FILE = "program";

export interface CallError {
  readonly code: string;
  readonly message: string;
  readonly hint?: string;
  readonly tool?: string;
}

export interface Failure extends CallError {
  readonly line?: number;
}

/** All that isolated-vm tells of a rejection that nothing handled. */
export interface Rejection {
  readonly name?: string;
  readonly message: string;
  readonly stack?: string;
}

export const urlParts = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
] as const;
export type UrlPart = (typeof urlParts)[number];
export type UrlParts = Record<UrlPart, string>;

/** Pure functions that the worker's Node has and an isolate lacks. Bytes travel as one character each. */
export interface WebServices {
  parseUrl(url: string, base: string | null): UrlParts;
  changeUrl(href: string, part: Exclude<UrlPart, "origin">, value: string): UrlParts;
  parseQuery(query: string): [string, string][];
  printQuery(pairs: [string, string][]): string;
  atob(text: string): string;
  btoa(bytes: string): string;
  encodeText(text: string): string;
  /** Gives the encoding's own name. */
  encodingOf(label: string): string;
  /** `id` tells apart the decoders that are part way through a stream. */
  decodeText(id: number, bytes: string, options: DecodeOptions): string;
  randomUuid(): string;
  now(): number;
}

export interface DecodeOptions {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly stream: boolean;
}

export const webGlobalNames = [
  "URL",
  "URLSearchParams",
  "TextEncoder",
  "TextDecoder",
  "atob",
  "btoa",
  "structuredClone",
  "crypto",
  "performance",
] as const;

export const timerGlobalNames = [
  "setTimeout",
  "clearTimeout",
  "setInterval",
  "clearInterval",
  "queueMicrotask",
  "sleep",
] as const;
