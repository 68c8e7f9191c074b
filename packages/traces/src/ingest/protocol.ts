import type { ErrorBody, Limits, Log } from "@spangate/core";
import type { StoreLocation } from "@spangate/store";
import type { PriceConfig } from "../prices/schema.ts";
import type { OtlpEncoding } from "../readers/index.ts";
import type { WriteOptions } from "../writer/admit.ts";
import type { WriteResult } from "../writer/span-writer.ts";

export interface OtlpRequest extends WriteOptions {
  /** The body, inflated. */
  readonly bytes: Uint8Array;
  readonly encoding: OtlpEncoding;
}

export interface ThreadData {
  readonly location: StoreLocation;
  readonly limits: Limits;
  readonly prices: PriceConfig | undefined;
}

export interface Job extends OtlpRequest {
  readonly id: number;
}

export type ToThread = Job | "close";

export type FromThread =
  | { readonly id: number; readonly result: WriteResult }
  | { readonly id: number; readonly error: ErrorBody }
  | { readonly level: keyof Log; readonly fields: object; readonly message: string };
