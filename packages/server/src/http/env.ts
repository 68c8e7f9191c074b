import type { HttpBindings } from "@hono/node-server";
import type { Caller } from "@spangate/core";

export interface ServerEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}
