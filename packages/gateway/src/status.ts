export interface UpstreamStatus {
  readonly name: string;
  readonly transport: "stdio" | "http" | "sse";
  /** `idle` has not been needed yet; `down` is tried again with backoff. */
  readonly state: "idle" | "connecting" | "ready" | "down" | "needs_login" | "disabled";
  readonly tools: number;
  readonly protocolVersion?: string;
  /** Kept after the server recovers. It holds no credential. */
  readonly lastError?: { readonly message: string; readonly at: string };
}
