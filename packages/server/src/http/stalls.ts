import type { Server } from "node:http";

/** A client that sends or reads nothing for this long holds memory that others need. */
export const STALL_MS = 20_000;

/** Drops a client that stops in the middle of its request, or stops reading its reply. One that waits for a run stays. */
export function dropStalledClients(server: Server, stallMs: number): void {
  server.timeout = stallMs;
  server.on("request", (request, response) => {
    // Without a listener, Node drops every quiet connection.
    response.on("timeout", () => {
      if (!request.complete || request.socket.writableLength > 0) request.socket.destroy();
    });
  });
}

/** Many clients read no reply until they have sent their whole request, so the rest of a refused one is read and dropped. */
export function discardRefusedBodies(server: Server): void {
  server.on("request", (request, response) => {
    response.on("finish", () => {
      if (request.complete) return;
      const { socket } = request;
      // Node has just given the connection the long wait of an idle one.
      const idleMs = socket.timeout ?? 0;
      socket.setTimeout(server.timeout);
      request.removeAllListeners("data").once("end", () => socket.setTimeout(idleMs));
      // A stream whose reader left while it flowed starts again only after a pause.
      request.pause().resume();
    });
  });
}
