import { messageOf, ToolError } from "@spangate/core";
import protobuf from "protobufjs/minimal.js";
import type { OtlpEncoding } from "./decoded.ts";
import { firstOf, objectOf } from "./json.ts";

/** The fields that lead one level down: each one's protobuf number, by its JSON name. */
type Level = Readonly<Record<string, number>>;

const levels: Record<"logs" | "metrics", readonly Level[]> = {
  logs: [{ resourceLogs: 1 }, { scopeLogs: 2 }, { logRecords: 2 }],
  metrics: [
    { resourceMetrics: 1 },
    { scopeMetrics: 2 },
    { metrics: 2 },
    { gauge: 5, sum: 7, histogram: 9, exponentialHistogram: 10, summary: 11 },
    { dataPoints: 1 },
  ],
};

const LENGTH_DELIMITED = 2;

function countProtobuf(bytes: Uint8Array, [level, ...below]: readonly Level[]): number {
  if (!level) return 1;
  const reader = protobuf.Reader.create(bytes);
  const wanted = Object.values(level).map((field) => (field << 3) | LENGTH_DELIMITED);
  let count = 0;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (wanted.includes(tag)) count += countProtobuf(reader.bytes(), below);
    else reader.skipType(tag & 7);
  }
  return count;
}

function countJson(message: unknown, [level, ...below]: readonly Level[]): number {
  if (!level) return 1;
  const spellings = Object.keys(level).flatMap((name) => [name, name.replace(/[A-Z]/g, "_$&").toLowerCase()]);
  const children = [firstOf(objectOf(message), spellings) ?? []].flat();
  return children.reduce<number>((count, child) => count + countJson(child, below), 0);
}

/** The log records or metric data points in an OTLP export. */
export function countOtlpRecords(bytes: Uint8Array, signal: keyof typeof levels, encoding: OtlpEncoding): number {
  try {
    if (encoding === "protobuf") return countProtobuf(bytes, levels[signal]);
    return countJson(JSON.parse(new TextDecoder().decode(bytes) || "{}"), levels[signal]);
  } catch (error) {
    throw new ToolError("invalid_input", `Not an OTLP ${signal} request: ${messageOf(error)}.`);
  }
}
