import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Callback extends Disposable {
  readonly url: string;
  readonly state: string;
  /** The query of the first redirect that carries `state`. */
  readonly redirected: Promise<URLSearchParams>;
}

/** Listens on loopback for the browser's return from the authorization server. */
export async function listenForRedirect(port = 0): Promise<Callback> {
  const state = randomUUID();
  const redirected = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const query = URL.parse(request.url ?? "", "http://127.0.0.1")?.searchParams;
    const expected = query?.get("state") === state;
    response.writeHead(expected ? 200 : 400, { "content-type": "text/plain; charset=utf-8", connection: "close" });
    if (expected) response.end("Spangate has the answer. Return to the terminal.", () => redirected.resolve(query));
    else response.end("This is not the login that Spangate is waiting for.");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    state,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    redirected: redirected.promise,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
