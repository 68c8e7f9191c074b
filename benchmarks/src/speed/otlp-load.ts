import { encodeOtlp, generateTraces } from "@spangate/traces";
import { batchesOf } from "./stores.ts";
import type { Product } from "./surfaces.ts";

export const loadProject = "load";

/** The OpenTelemetry SDKs' default batch. */
const SPANS_PER_REQUEST = 512;
const SENDERS = 4;

export function otlpRequests(seed: number, spans: number): Uint8Array<ArrayBuffer>[] {
  return batchesOf(generateTraces({ seed, spans, project: loadProject }), SPANS_PER_REQUEST)
    .map((batch) => new Uint8Array(encodeOtlp(batch.spans, "protobuf")))
    .toArray();
}

/** Each sender waits for one commit before its next request. */
export async function sendAll(product: Product, requests: readonly Uint8Array<ArrayBuffer>[]): Promise<void> {
  const queue = requests.values();
  const send = async (): Promise<void> => {
    for (const request of queue) await product.export(request);
  };
  await Promise.all(Array.from({ length: SENDERS }, send));
}
