export interface ReplyCap {
  readonly maxBytes: number;
  /** Ends the connection, since the rest of the reply cannot be told from what follows it. */
  passed(): void;
}

/** An event stream may run for days, so there each event counts alone. */
function bytesSinceEvent(chunk: Uint8Array, before: number): number {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  const boundary = Math.max(bytes.lastIndexOf("\n\n"), bytes.lastIndexOf("\n\r\n"));
  return boundary < 0 ? before + chunk.length : chunk.length - boundary;
}

export function capped(response: Response, cap: ReplyCap): Response {
  const { body, headers } = response;
  const length = headers.has("content-encoding") ? null : headers.get("content-length");
  if (!body || (length !== null && Number(length) <= cap.maxBytes)) return response;
  const isStream = headers.get("content-type")?.includes("text/event-stream");
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const total = bytes + chunk.length;
      if (total > cap.maxBytes) {
        cap.passed();
        throw new RangeError("The reply is too large.");
      }
      bytes = isStream ? bytesSinceEvent(chunk, bytes) : total;
      controller.enqueue(chunk);
    },
  });
  return new Response(body.pipeThrough(counter), response);
}
