import { gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { encodeOtlp } from "../encode-otlp.ts";
import { numberedSpans, readBytes } from "../testing/samples.ts";

const spans = numberedSpans(12);
const json = (some) => encodeOtlp(some, "json").toString();
const pretty = (text, replacer?) => JSON.stringify(JSON.parse(text), replacer, 2);
const lines = spans.map((span) => json([span]));
const protobuf = encodeOtlp(spans, "protobuf");
const framed = (bytes) => Buffer.concat([Buffer.from(Uint32Array.of(bytes.length).buffer).reverse(), bytes]);
const contextLast = (_key, value) =>
  value?.spans || value?.scopeSpans ? Object.fromEntries(Object.entries(value).reverse()) : value;

function resourceLast(request) {
  const resourceBytes = 2 + request[4];
  return Buffer.concat([
    request.subarray(0, 3),
    request.subarray(3 + resourceBytes),
    request.subarray(3, 3 + resourceBytes),
  ]);
}

const forms = {
  "one document": json(spans),
  "an indented document": pretty(json(spans)),
  "a resource and scope that follow their spans": pretty(json(spans), contextLast),
  "JSON Lines": lines.join("\n"),
  "a byte-order mark, CRLF and blank lines": `\uFEFF\r\n${lines.join("\r\n\r\n")}\r\n`,
  "a blank first line": `\n${json(spans)}`,
  "joined files that each have a byte-order mark": lines.map((line) => `\uFEFF${line}\n`).join(""),
  "objects end to end": lines.join(""),
  "an array of requests": `[\n${lines.join(",\n")}\n]`,
  "requests under data": lines.map((line) => `{"at":1,"data":${line}}`).join("\n"),
  "Tempo's batches": json(spans)
    .replace("resourceSpans", "batches")
    .replace("scopeSpans", "instrumentationLibrarySpans")
    .replace('"scope"', '"instrumentationLibrary"'),
  "Tempo's second API": `{"trace":${json(spans)},"metrics":{}}`,
  protobuf,
  "protobuf whose resource follows its spans": resourceLast(protobuf),
  "protobuf requests end to end": Buffer.concat(spans.map((span) => encodeOtlp([span], "protobuf"))),
  "the collector's length-prefixed protobuf": Buffer.concat(
    spans.map((span) => framed(encodeOtlp([span], "protobuf"))),
  ),
  gzip: gzipSync(protobuf),
  "gzip members end to end": Buffer.concat(lines.map((line) => gzipSync(`${line}\n`))),
  zstd: zstdCompressSync(lines.join("\n")),
};

describe.each([
  ["at once", {}],
  ["in small pieces", { windowBytes: 200, chunkBytes: 37 }],
])("a file read %s", (_how, options) => {
  test.each(Object.entries(forms))("gives the same spans from %s", async (_form, content) => {
    expect(await readBytes(content, options)).toEqual({ spans, rejected: [], others: [] });
  });

  test.each([
    ["a document", pretty(json(spans)).slice(0, -40), /^line \d{3,}$/],
    ["JSON Lines", lines.join("\n").slice(0, -40), /^line 12$/],
    ["protobuf", protobuf.subarray(0, -40), /^byte \d+$/],
    ["gzip", gzipSync(lines.join("\n")).subarray(0, -4), /^byte \d+ after inflating$/],
  ])("says where %s is cut off", async (_form, content, place) => {
    const { others } = await readBytes(content, options);
    expect(others.at(-1)).toEqual({
      kind: "problem",
      message: expect.stringContaining("cut off"),
      place: expect.stringMatching(place),
    });
  });
});

test.each([
  ["cut off", lines[1].slice(0, 300), "cut off"],
  ["cut off before a blank line", `${lines[1].slice(0, 300)}\r\n\r`, "cut off"],
  ["invalid", lines[1].replace('"name":', '"name"'), "not valid JSON"],
  ["not JSON", "<html>", "not a record of spans"],
  ["JSON of another kind", '{"level":"info"}', "not a record of spans"],
])("a line that is %s is named, and costs no other line", async (_kind, line, message) => {
  const read = await readBytes(lines.with(1, line).join("\n"));
  expect(read.spans).toEqual(spans.toSpliced(1, 1));
  expect(read.others).toEqual([{ kind: "problem", place: "line 2", message: expect.stringContaining(message) }]);
});

test("a syntax error in a document is placed on its line", async () => {
  const { others } = await readBytes('\n\n{\n "resourceSpans": [\n  {"a" 1}\n ]\n}');
  expect(others).toMatchObject([{ kind: "problem", place: "line 5" }]);
});

test.each([
  ["", "empty"],
  ["name,start\nchat,1\n", "not a trace file"],
  ['{"name":"a package","version":"1.0.0"}', "not a trace file"],
  ["[1,2,3]", "not a trace file"],
  ["\x89PNG\r\n\x1a\n\0\0\0", "not a trace file"],
  ["PK\x03\x04", "unpack it"],
  [Buffer.from(`\uFEFF${lines[0]}`, "utf16le"), "UTF-16"],
])("a file of another kind is named as such (%#)", async (content, message) => {
  expect(await readBytes(content)).toMatchObject({
    spans: [],
    others: [{ kind: "unknown", message: expect.stringContaining(message) }],
  });
});

test("text that is not UTF-8 is refused and not garbled", async () => {
  expect(await readBytes(Buffer.from(lines[0].replace("😀", ""), "latin1"))).toMatchObject({
    spans: [],
    others: [{ message: expect.stringContaining("not UTF-8") }],
  });
});

test("logs and metrics beside the spans are noted", async () => {
  const read = await readBytes(['{"resourceLogs":[]}', lines[0], '{"resourceMetrics":[{}]}'].join("\n"));
  expect(read).toMatchObject({ spans: [spans[0]], others: [{ kind: "note" }] });
});

test.each(["json", "protobuf"] as const)("the limit in %s is on one span and not on the file", async (encoding) => {
  const limits = { windowBytes: 500, maxBytes: 3000 };
  expect((await readBytes(encodeOtlp(spans, encoding), limits)).spans).toEqual(spans);
  const { others } = await readBytes(encodeOtlp([{ ...spans[0], name: "x".repeat(4000) }], encoding), limits);
  expect(others).toMatchObject([{ kind: "problem", message: expect.stringContaining("limits.otlpBytes") }]);
});
