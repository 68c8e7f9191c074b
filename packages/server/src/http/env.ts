import type { HttpBindings } from "@hono/node-server";
import type { Caller } from "@spangate/core";
import type { Context } from "hono";

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: {
    caller: Caller;
    /** The caller again, when it is a user signed in with a browser. */
    person: Caller | undefined;
    authOn: boolean;
    /** Where this request's sender reaches the server: `--public-url`, or else the checked Host. */
    origin: string;
  };
}

export type ServerContext = Context<ServerEnv>;
