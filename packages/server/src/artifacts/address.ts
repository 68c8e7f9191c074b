import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment, Log } from "@spangate/core";
import type { Store } from "@spangate/store";
import { homeFile } from "../config.ts";

const DEFAULT_ADDRESS = "http://127.0.0.1:4318";

interface Place {
  readonly store: Store;
  readonly env: Environment;
}

/** Outside the store, since a loopback address means nothing on another machine or in a copy. */
function fileFor({ store: { location }, env }: Place): string {
  return homeFile(join("addresses", hash("sha256", `${location.db} ${location.schema}`).slice(0, 16)), env);
}

/** Tells this machine's other processes on the store where their artifacts can be opened. */
export function recordAddress(place: Place & { readonly log: Log }, url: string): void {
  const file = fileFor(place);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, url);
  } catch (error) {
    place.log.info({ err: error }, "links from stdio and run will name the default address");
  }
}

export function lastAddress(place: Place): string {
  try {
    return readFileSync(fileFor(place), "utf8") || DEFAULT_ADDRESS;
  } catch {
    return DEFAULT_ADDRESS;
  }
}
