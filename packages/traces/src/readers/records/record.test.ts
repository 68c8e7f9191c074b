import { inspect } from "node:util";
import { expect, test } from "vitest";
import {
  attributes,
  core,
  dumps,
  javascript,
  phoenixAttributes,
  phoenixExports,
  python,
  resource,
} from "../testing/dumps.ts";
import { readBytes, traceId, trailTrace } from "../testing/samples.ts";
import { timeNs } from "./times.ts";

test.each(Object.entries(dumps))("the same span is read from %s", async (_format, content) => {
  for (const options of [{}, { windowBytes: 64 }]) {
    const read = await readBytes(content, options);
    expect(read).toMatchObject({ spans: [{ ...core, otelKind: "CLIENT", resource }], rejected: [], others: [] });
    expect(read.spans[0].attributes).toEqual(attributes);
  }
});

test.each(Object.entries(phoenixExports))(
  "Phoenix's %s export gives the attributes as they were sent",
  async (_format, content) => {
    const read = await readBytes(content);
    expect(read).toMatchObject({ spans: [{ ...core, attributes: {} }], others: [] });
    expect(read.spans[0].attributes).toEqual(phoenixAttributes);
  },
);

test("a program's own output between console spans is passed over", async () => {
  const span = JSON.stringify(python, null, 4);
  const read = await readBytes(`[INFO] starting\n{'a': 1}\n${span}\nThe answer is${span}\n{"answer": 42}\n`);
  expect(read).toMatchObject({ spans: [core, core], others: [{ kind: "note" }] });
});

test("JavaScript's console output keeps strings with quotes, breaks and control characters", async () => {
  const awkward = {
    a: `it's "so" \`quoted\``,
    b: "it's",
    c: `${"long line ".repeat(12)}\n}\n\x1b\\ undefined key: 1`,
    "d e": [1e21, -1, true],
  };
  const { spans } = await readBytes(inspect({ ...javascript, attributes: awkward }, { depth: 3 }));
  expect(spans[0].attributes).toEqual(awkward);
});

test("a span that never ended is rejected", async () => {
  const { rejected } = await readBytes(JSON.stringify([{ ...python, end_time: null }]));
  expect(rejected).toEqual([{ reason: expect.stringContaining("end time"), count: 1 }]);
});

test("TRAIL's nested spans are read with their durations and events", async () => {
  const { spans } = await readBytes(JSON.stringify(trailTrace(traceId)));
  const tool = {
    parentId: "1".repeat(16),
    statusCode: "ERROR",
    events: [{ name: "exception", timeNs: 1743501601500000000n }],
  };
  expect(spans).toMatchObject([
    {
      startNs: 1743501600000250000n,
      endNs: 1743505261500250000n,
      otelKind: "INTERNAL",
      resource: { "service.name": "gaia" },
    },
    tool,
    tool,
  ]);
  expect(spans[0].attributes).toEqual({});
});

test.each([
  [1768467600.5],
  [1768467600500],
  ["1768467600500000"],
  [1768467600500000000n],
  [[1768467600, 5e8]],
  ["2026-01-15 09:00:00.5"],
  ["2026-01-15T04:00:00.500-0500"],
  ["2026-01-15 14:30:00.5+05:30"],
])("the time %s is read in its own unit and zone", (value) => {
  expect(timeNs(value)).toBe(1768467600500000000n);
});

test("a Parquet page whose damage would keep the decoder busy for minutes is reported", async () => {
  const file = Buffer.from(phoenixExports.Parquet);
  const { others } = await readBytes(Buffer.concat([file.subarray(0, 13), file.subarray(14)]), { stallMs: 500 });
  expect(others).toMatchObject([{ kind: "problem", place: "row 1", message: expect.stringContaining("damaged") }]);
});

test("an event's time that cannot be read is not replaced by a guess", async () => {
  const { rejected } = await readBytes(
    JSON.stringify({ ...python, events: [{ name: "a", timestamp: "01/02/2026 09:00:00" }] }),
  );
  expect(rejected).toEqual([{ reason: expect.stringContaining("ISO 8601"), count: 1 }]);
});

test("nanoseconds that a data frame wrote with a point keep every digit", async () => {
  const { spans } = await readBytes(
    JSON.stringify({ ...python, end_time: 1 }).replace('"end_time":1', '"end_time":1768467601623456789.0'),
  );
  expect(spans[0].endNs).toBe(1768467601623456789n);
});
