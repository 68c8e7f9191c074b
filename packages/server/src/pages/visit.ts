import type { Caller } from "@spangate/core";
import type { App } from "../app.ts";
import type { ServerContext } from "../http/env.ts";
import type { Surface } from "../mcp/surfaces.ts";
import type { Html } from "./layout.tsx";

/** One request for a page. */
export interface Visit {
  readonly app: App;
  readonly surface: Surface;
  readonly c: ServerContext;
  readonly caller: Caller;
  /** Those that are empty, as a form sends its blank fields, are left out. */
  readonly query: Readonly<Record<string, string | undefined>>;
  /** Calls a tool as the visitor. */
  call<Result>(tool: string, input: object): Promise<Result>;
}

export interface View {
  readonly title: string;
  readonly body: Html;
}

export type Page = (visit: Visit) => Promise<View | Response>;
