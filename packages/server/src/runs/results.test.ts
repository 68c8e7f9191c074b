import { execFileSync } from "node:child_process";
import { backends } from "@spangate/store/testing";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { connectClient, startTestServer } from "../testing/index.ts";
import { takeImages } from "./images.ts";
import { preview } from "./preview.ts";

async function shown(server, code) {
  await using client = await connectClient("1.x", server.url);
  const result = await client.call("run_program", { code });
  expect(Buffer.byteLength(result.text)).toBeLessThanOrEqual(8000);
  return result;
}

describe.each(backends)("on %s", (backend) => {
  test("a large value gives a valid preview with true counts and fields, and a handle that a replica can load", async () => {
    await using server = await startTestServer({ backend });
    await using replica = await startTestServer({ home: server.home });
    const { text } = await shown(
      server,
      "return { meta: {}, rows: Array.from({ length: 50000 }, (_, i) => i < 49999 ? { i } : { i, last: true }) }",
    );
    const { truncated, handle, preview } = JSON.parse(text);
    expect(truncated).toBe(true);
    expect(preview).toMatchObject({
      meta: {},
      rows: expect.arrayContaining([{ i: 0 }, "… 50000 items in all, with the fields i, last"]),
    });
    expect(await replica.value(`(await loadResult({ handle: "${handle}" })).rows.length`)).toBe(50_000);
  });

  test("storage for handles is bounded, and the oldest go first", async () => {
    await using server = await startTestServer({ backend, config: { limits: { storedResultsBytes: 500_000 } } });
    const handles = [];
    for (const letter of "abc")
      handles.push(JSON.parse((await shown(server, `"${letter}".repeat(200000)`)).text).handle);
    const load = `Promise.all(${JSON.stringify(handles)}.map((handle) => loadResult({ handle }).then((text) => text[0], (error) => error.code)))`;
    expect(await server.value(load)).toEqual(["not_found", "b", "c"]);
  });

  test("SQL finds each run and call in the audit trail, with bytes fetched and shown", async () => {
    await using server = await startTestServer({ backend });
    await shown(server, `await executeSql("SELECT '${"x".repeat(5000)}' AS x"); return "ok"`);
    await shown(server, 'await createDataset({ name: "a" }); throw new Error("after\\0")');
    const runs = await server.value('(await executeSql("SELECT * FROM program_runs ORDER BY id")).rows');
    expect(runs).toMatchObject([
      { caller: "local", via: "mcp", outcome: "ok", call_count: 1, bytes_shown: 2 },
      { outcome: "error", error_code: "runtime", bytes_shown: expect.any(Number) },
    ]);
    expect(runs[0].bytes_fetched).toBeGreaterThan(5000);
    const calls = `(await executeSql("SELECT tool, effect, outcome FROM program_calls WHERE run_id = ?", ["${runs[1].id}"])).rows`;
    expect(await server.value(calls)).toEqual([{ tool: "createDataset", effect: "write", outcome: "done" }]);
  });

  test("the audit trail keeps only the newest runs", async () => {
    await using server = await startTestServer({ backend, config: { limits: { auditRuns: 3 } } });
    for (let i = 0; i < 6; i++) await server.value(`await listDatasets({}); ${i}`);
    const kept =
      "SELECT substr(code, length(code)) AS i, (SELECT count(*) FROM program_calls) AS calls FROM program_runs ORDER BY id";
    expect(await server.value(`(await executeSql("${kept}")).rows`)).toEqual(
      ["3", "4", "5"].map((i) => ({ i, calls: 3 })),
    );
  });
});

test("a handle expires", async () => {
  await using server = await startTestServer({ config: { limits: { storedResultsMs: 1 } } });
  const { handle } = JSON.parse((await shown(server, '"x".repeat(9000)')).text);
  expect((await server.run(`await sleep(5); await loadResult({ handle: "${handle}" })`)).error.message).toContain(
    "expired",
  );
});

test("whatever a run produces is shown within the budget, with the status first", async () => {
  await using server = await startTestServer();
  expect((await shown(server, '"x".repeat(8000)')).text).toBe("x".repeat(8000));
  expect((await shown(server, '"é".repeat(200000)')).text).toMatch(
    /^\{"truncated":true,"handle":"r_.*200000 characters in all"\}$/,
  );
  expect((await shown(server, 'throw new Error("x".repeat(100000))')).text).toMatch(/^Error \(runtime\)/);
  expect((await shown(server, "const a = 1")).text).toContain("no value (or undefined) and logged nothing");

  const { text } = await shown(
    server,
    'for (let i = 0; i < 500; i++) console.log("line", i, "y".repeat(40)); return 7',
  );
  const [, handle] = /^7\n\nLogs \(500 entries.*'(r_\w+)'/.exec(text);
  expect(await server.value(`(await loadResult({ handle: "${handle}" })).length`)).toBe(500);
});

test("a failed run lists its writes", async () => {
  await using server = await startTestServer();
  const { text } = await shown(server, 'await createDataset({ name: "a" });\nthrow new Error("x")');
  expect(text).toContain('- done: createDataset({"name":"a"})');
});

test("an image in the value reaches the model as an image", async () => {
  await using server = await startTestServer();
  const image = { type: "image", data: "AAAA".repeat(5000), mimeType: "image/png" };
  const { content } = await shown(server, `return { chart: ${JSON.stringify(image)} }`);
  expect(content).toEqual([{ type: "text", text: expect.stringContaining("attached as image 1") }, image]);
});

test("any value's preview is JSON within the budget, and is the value itself where that is small", () => {
  fc.assert(
    fc.property(
      fc.jsonValue({ stringUnit: "binary", depthSize: "large" }),
      fc.integer({ min: 20, max: 2000 }),
      (value, budget) => {
        const text = preview(JSON.stringify(value), budget);
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(budget);
        if (!text.includes("…")) expect(text).toBe(JSON.stringify(value));
        expect(() => JSON.parse(text)).not.toThrow();
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a preview does not depend on the spacing of the JSON", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'a\\"[]{},: ') }), (value) => {
      const [spaced, compact] = [1, 0].map((gap) => JSON.parse(preview(JSON.stringify(value, null, gap), 100_000)));
      expect(spaced).toEqual(compact);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a value of millions of objects is previewed in a heap that could not hold them", () => {
  const program = `
    import { present } from ${JSON.stringify(new URL("./present.ts", import.meta.url))};
    const json = '[{"data":"AAAA","mimeType":"image/png","type":"image"},[' + "{},".repeat(3e6) + '{"last":1}]]';
    const outcome = { ok: true, json, logs: [], notices: [] };
    console.log((await present(outcome, { budgetBytes: 8000, keep: async () => "r_1" })).text);`;
  const shown = execFileSync(process.execPath, ["--max-old-space-size=64", "--input-type=module", "-e", program]);
  const [image, objects] = JSON.parse(shown).preview;
  expect(image.data).toBe("(attached as image 1)");
  expect(objects.at(-1)).toBe("… 3000001 items in all, with the fields last");
});

test("taking an image out leaves the rest of the value digit for digit, and text that only looks like one", () => {
  const image = (data) => `{"type":"image","_meta":{"data":"x"},"data":"${data}","mimeType":"image/png"}`;
  const around = (middle) => `[9007199254740993,${JSON.stringify(image("AAAA"))},${image("not base64")},${middle}]`;
  expect(takeImages(around(image("BBBB")))).toEqual({
    json: around(image("(attached as image 1)")),
    images: [{ type: "image", data: "BBBB", mimeType: "image/png" }],
  });
});
