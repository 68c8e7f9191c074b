import { describe, expect, test } from "vitest";
import { decodeOtlp, encodeOtlp } from "./index.ts";
import { fullSpan, traceId } from "./testing/samples.ts";

const request = (span) => Buffer.from(`{"resourceSpans":[{"scopeSpans":[{"spans":[${span}]}]}]}`);
const times = '"startTimeUnixNano":"1768467600000000001","endTimeUnixNano":"1768467600000000002"';
const ids = `"traceId":"${traceId}","spanId":"00f067aa0ba902b7"`;

describe.each(["protobuf", "json"] as const)("OTLP in %s", (encoding) => {
  const decode = (spans) => decodeOtlp(encodeOtlp(spans, encoding), encoding);

  test("every field of a span is kept exactly", () => {
    expect(decode([fullSpan])).toEqual({ spans: [fullSpan], rejected: [] });
  });

  test("an empty body has no spans", () => {
    expect(decodeOtlp(new Uint8Array(), encoding)).toEqual({ spans: [], rejected: [] });
  });

  test.each([
    [{ traceId: "abcd" }, "trace id"],
    [{ traceId: "0".repeat(32) }, "trace id"],
    [{ spanId: "" }, "span id"],
    [{ parentId: "abcd" }, "parent span id"],
    [{ startNs: 0n }, "start time"],
    [{ endNs: 2n ** 63n }, "end time"],
    [{ attributes: { deep: JSON.parse(`${"[".repeat(70)}${"]".repeat(70)}`) } }, "nested more than 64"],
  ])("a bad span is rejected with its reason and the rest kept (%#)", (change, reason) => {
    const bad = { ...fullSpan, ...change };
    expect(decode([bad, fullSpan, bad])).toEqual({
      spans: [fullSpan],
      rejected: [{ reason: expect.stringContaining(reason), count: 2 }],
    });
  });

  test("a parent id of zeros means no parent", () => {
    expect(decode([{ ...fullSpan, parentId: "0".repeat(16) }]).spans[0]?.parentId).toBeNull();
  });

  test("an attribute named __proto__ is kept as data", () => {
    const text = '{"__proto__":{"admin":true},"constructor":{"__proto__":1}}';
    const [span] = decode([{ ...fullSpan, attributes: JSON.parse(text) }]).spans;
    expect(JSON.stringify(span?.attributes)).toBe(text);
    expect(span?.attributes.admin).toBeUndefined();
  });

  test("a request that is cut off is refused", () => {
    expect(() => decodeOtlp(encodeOtlp([fullSpan], encoding).subarray(0, -5), encoding)).toThrow(
      expect.objectContaining({ code: "invalid_input" }),
    );
  });
});

test("damage inside one protobuf span costs only that span", () => {
  const bytes = encodeOtlp([{ ...fullSpan, name: "DAMAGED" }, fullSpan], "protobuf");
  bytes[bytes.indexOf("DAMAGED") - 2] = 0x07;
  expect(decodeOtlp(bytes, "protobuf")).toEqual({
    spans: [fullSpan],
    rejected: [{ reason: "span is not valid protobuf", count: 1 }],
  });
});

test.each([traceId.toUpperCase(), Buffer.from(traceId, "hex").toString("base64")])(
  "the JSON id %s is read as lower-case hex",
  (id) => {
    const { spans } = decodeOtlp(
      request(`{"traceId":"${id}","spanId":"APBnqgupArc=","kind":"SPAN_KIND_SERVER",${times}}`),
      "json",
    );
    expect(spans).toMatchObject([{ traceId, spanId: "00f067aa0ba902b7", otelKind: "SERVER" }]);
  },
);

test("JSON numbers past 2^53 keep every digit", () => {
  const attributes =
    '"attributes":[{"key":"n","value":{"intValue":9007199254740993}},{"key":"x","value":{"doubleValue":"NaN"}}]';
  const span = `{${ids},"start_time_unix_nano":1768467600000000001,"end_time_unix_nano": 1768467600000000003 ,${attributes}}`;
  expect(decodeOtlp(request(span), "json").spans).toMatchObject([
    { startNs: 1768467600000000001n, endNs: 1768467600000000003n, attributes: { n: 9007199254740993n, x: "NaN" } },
  ]);
});

test.each(["[]", '{"resourceSpans":{}}', '{"resourceSpans":[{"scopeSpans":[3]}]}'])(
  "the JSON body %s is refused",
  (body) => {
    expect(() => decodeOtlp(Buffer.from(body), "json")).toThrow("Not an OTLP trace request");
  },
);
