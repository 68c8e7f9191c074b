import { isIP, isIPv4 } from "node:net";
import { hostname } from "node:os";
import { ToolError } from "@spangate/core";
import type { MiddlewareHandler } from "hono";
import type { ServerContext, ServerEnv } from "./env.ts";

export interface SiteOptions {
  readonly host: string;
  readonly auth?: boolean;
  readonly publicUrl?: string;
  /** More names that the server answers to, such as its service name in a cluster. */
  readonly allowedHost?: readonly string[];
}

/** How the server is exposed, and what follows from that. */
export interface Site {
  readonly authOn: boolean;
  readonly publicOrigin: string | undefined;
  answersTo(name: string): boolean;
}

export function isLoopback(host: string): boolean {
  return isIPv4(host) ? host.startsWith("127.") : /^(localhost|::1|\[::1\])$/i.test(host);
}

function publicOriginOf(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new ToolError(
    "invalid_input",
    "--public-url must be an http or https URL with no path.",
    "Write it like https://spangate.example.com.",
  );
}

function hostNameOf(text: string): string {
  const url = URL.parse(`http://${text}`);
  if (url && url.href === `${url.origin}/` && !text.includes("*")) return url.hostname;
  throw new ToolError("invalid_input", `--allowed-host takes one host name, and ${text} is not one.`);
}

export function describeSite({ host, auth = false, publicUrl, allowedHost = [] }: SiteOptions): Site {
  const url = publicUrl === undefined ? undefined : publicOriginOf(publicUrl);
  const isExposed = !isLoopback(host) || url !== undefined || allowedHost.length > 0;
  const names = new Set([url?.hostname, host.toLowerCase(), hostname().toLowerCase(), ...allowedHost.map(hostNameOf)]);
  return {
    authOn: auth || isExposed,
    publicOrigin: url?.origin,
    // A page can point its own name at this server, but not an address.
    answersTo: (name) => isLoopback(name) || (isExposed && (names.has(name) || isIP(name.replace(/[[\]]/g, "")) > 0)),
  };
}

export function checkHost(site: Site): MiddlewareHandler<ServerEnv> {
  return (c, next) => {
    const { headers } = c.env.incoming;
    const url = URL.parse(`http://${headers.host ?? ""}`);
    if (!url || !site.answersTo(url.hostname)) {
      throw new ToolError(
        "forbidden",
        "The Host header does not name this server.",
        "Connect to its address, or give `spangate serve` that name with --public-url or --allowed-host.",
      );
    }
    if (!site.authOn && (headers["x-forwarded-for"] ?? headers.forwarded) !== undefined) {
      throw new ToolError(
        "forbidden",
        "This request came through a proxy, and the server has auth off.",
        "Start it with --public-url, which turns auth on.",
      );
    }
    c.set("authOn", site.authOn);
    c.set("origin", site.publicOrigin ?? url.origin);
    return next();
  };
}

/** Whether a browser says that a page of another origin made the request. */
export function isFromOtherSite(c: ServerContext): boolean {
  return ["cross-site", "same-site"].includes(c.req.header("sec-fetch-site") ?? "");
}

/** Keeps out pages of other origins, sandboxed artifacts (`Origin: null`) among them. They may still link here. */
export const checkOrigin: MiddlewareHandler<ServerEnv> = (c, next) => {
  const origin = c.req.header("origin");
  const isOwn = origin === undefined || origin === c.get("origin") || isOwnHost(c, origin);
  const reads = c.req.method === "GET" || c.req.method === "HEAD";
  if (!isOwn || (!reads && isFromOtherSite(c)))
    throw new ToolError(
      "forbidden",
      "Requests from pages of another origin are refused.",
      "If this is the server's own page behind a proxy, start the server with that address as --public-url.",
    );
  return next();
};

/** A server with a public URL can also be opened directly, but its public name counts only with its public scheme. */
function isOwnHost(c: ServerContext, origin: string): boolean {
  const host = c.req.header("host");
  return origin === `http://${host}` && host !== new URL(c.get("origin")).host;
}
