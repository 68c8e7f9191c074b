import { gzipSync } from "node:zlib";
import { ToolError } from "@spangate/core";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decodeOtlp, encodeOtlp } from "./index.ts";
import { dumps, phoenixExports } from "./testing/dumps.ts";
import { fullSpan, numberedSpans, readBytes, traceId, trailTrace } from "./testing/samples.ts";

const runs = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const timeout = 60_000 + runs.numRuns * 100;

const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 12 }),
  fc.constantFrom("__proto__", "spans", '"}]\n', "\\", ":12345678901234567,"),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(true, false, null),
    fc.maxSafeInteger(),
    fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => !Object.is(number, -0)),
    fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const attributes = fc.dictionary(text, value, { maxKeys: 4, noNullPrototype: true });
const time = fc.bigInt(1n, 2n ** 63n - 1n);
const spans = fc.array(
  fc
    .record({ name: text, startNs: time, endNs: time, attributes, resource: attributes })
    .map((fields) => ({ ...fullSpan, ...fields })),
  { minLength: 1, maxLength: 5 },
);
const encoding = fc.constantFrom("json", "protobuf");
const pacing = fc.record({
  stallMs: fc.constant(1000),
  windowBytes: fc.integer({ min: 16, max: 4000 }),
  chunkBytes: fc.integer({ min: 16, max: 2000 }),
});

const otlp = { json: encodeOtlp(numberedSpans(3), "json"), protobuf: encodeOtlp(numberedSpans(3), "protobuf") };
const files = [
  ...Object.values({ ...otlp, ...dumps, ...phoenixExports }),
  JSON.stringify(trailTrace(traceId)),
  gzipSync(otlp.json),
].map((file) => Buffer.from(file));
const edits = fc.array(
  fc.record({
    at: fc.nat(),
    remove: fc.oneof(fc.nat(2), fc.nat(5000)),
    insert: fc.oneof(
      fc.uint8Array({ maxLength: 3 }),
      fc.constantFrom(...'{}[]",:\n\\-e0').map((char) => Buffer.from(char)),
    ),
  }),
  { minLength: 1, maxLength: 4 },
);

function damaged(file, changes) {
  return changes.reduce((bytes, { at, remove, insert }) => {
    const position = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, position), insert, bytes.subarray(position + remove)]);
  }, file);
}

function expectSound(span) {
  expect(`${span.traceId} ${span.spanId} ${span.parentId}`).toMatch(/^[\da-f]{32} [\da-f]{16} ([\da-f]{16}|null)$/);
  for (const ns of [span.startNs, span.endNs, ...span.events.map((event) => event.timeNs)])
    expect(ns > 0n && ns < 2n ** 63n).toBe(true);
  expect([span.name, span.statusMessage, span.scope.name]).toEqual([
    expect.any(String),
    expect.any(String),
    expect.any(String),
  ]);
  expect(Object.getPrototypeOf(span.attributes)).toBe(Object.prototype);
}

test("any spans come back exactly, however their file is split", { timeout }, async () => {
  const property = fc.asyncProperty(spans, encoding, pacing, async (sent, format, options) => {
    const bytes = encodeOtlp(sent, format);
    expect(decodeOtlp(bytes, format).spans).toEqual(sent);
    expect(await readBytes(bytes, options)).toEqual({ spans: sent, rejected: [], others: [] });
  });
  await fc.assert(property, runs);
});

test("a damaged request gives sound spans or a refusal", { timeout }, () => {
  const property = fc.property(encoding, edits, (format, changes) => {
    let decoded = [];
    try {
      decoded = decodeOtlp(damaged(otlp[format], changes), format).spans;
    } catch (error) {
      expect(error).toBeInstanceOf(ToolError);
    }
    decoded.forEach(expectSound);
  });
  fc.assert(property, runs);
});

test("a damaged file gives sound spans or messages", { timeout }, async () => {
  const property = fc.asyncProperty(fc.constantFrom(...files), edits, pacing, async (file, changes, options) => {
    (await readBytes(damaged(file, changes), options)).spans.forEach(expectSound);
  });
  await fc.assert(property, runs);
});

test("a file that is cut anywhere says so", { timeout }, async () => {
  const property = fc.asyncProperty(fc.constantFrom(...files), fc.nat(), pacing, async (file, at, options) => {
    const { others } = await readBytes(file.subarray(0, at % file.length), options);
    expect(others.map(({ kind }) => kind).join()).toMatch(/problem|unknown/);
  });
  await fc.assert(property, runs);
});

test("any value in any field gives sound spans or a reason", { timeout }, async () => {
  const documents = files.map(String).filter((file) => /^(\{\s*"|\[)/.test(file) && !file.includes("NaN"));
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constant({ toString: 1, valueOf: 1 }),
    fc.constant([{ toString: 1 }]),
  );
  const property = fc.asyncProperty(fc.constantFrom(...documents), fc.nat(), odd, async (document, at, replacement) => {
    let fields = 0;
    JSON.parse(document, (_key, field) => {
      fields++;
      return field;
    });
    let index = 0;
    const changed = JSON.parse(document, (_key, field) => (index++ === at % fields ? replacement : field));
    (await readBytes(JSON.stringify(changed))).spans.forEach(expectSound);
  });
  await fc.assert(property, runs);
});
