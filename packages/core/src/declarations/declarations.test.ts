import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool, type JsonSchema, type Tool } from "../tool.ts";
import { declareTools, signatureOf } from "./index.ts";

const executeSql = defineTool({
  name: "executeSql",
  summary: "Run one statement.",
  effect: "read",
  positional: ["sql", "params"],
  input: z.strictObject({
    sql: z.string().min(1),
    params: z.array(z.unknown()).optional(),
    row_limit: z.int().min(1).max(500).default(50).describe("Rows to keep."),
  }),
  output: z.object({ rows: z.array(z.record(z.string(), z.unknown())), extra: z.json() }),
  run: async () => ({ rows: [], extra: null }),
});

function upstream(name: string, inputSchema: unknown, outputSchema?: unknown, summary = ""): Tool<never> {
  return {
    ...executeSql,
    name: `mcp.up.${name}`,
    summary,
    positional: [],
    inputSchema: inputSchema as JsonSchema,
    outputSchema: outputSchema as JsonSchema,
  };
}

function typeErrors(tools: Tool<never>[], program = ""): string[] {
  using folder = mkdtempDisposableSync(join(tmpdir(), "declarations-"));
  writeFileSync(join(folder.path, "tools.d.ts"), declareTools(tools));
  writeFileSync(join(folder.path, "program.ts"), `${program}\nexport {};`);
  const compilerOptions = { strict: true, noImplicitAny: false, noEmit: true, lib: ["esnext"], module: "esnext" };
  writeFileSync(join(folder.path, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const tsc = fileURLToPath(new URL("../../../../node_modules/.bin/tsc", import.meta.url));
  const { stdout, error } = spawnSync(tsc, [], { cwd: folder.path, encoding: "utf8" });
  if (error) throw error;
  return stdout.split("\n").filter((line) => line.includes("error TS"));
}

const tree = {
  type: "object",
  properties: { root: { $ref: "#/$defs/Node" } },
  $defs: { Node: { type: "object", properties: { children: { type: "array", items: { $ref: "#/$defs/Node" } } } } },
};

test("a signature has the summary, notes, bounds and defaults", () => {
  expect(signatureOf(executeSql)).toBe(
    "/** Run one statement. Also executeSql(sql, params). */\n" +
      "function executeSql(args: {sql: string; params?: any[]; /** Rows to keep; 1..500, default 50 */ row_limit?: number}): " +
      "Promise<{rows: Record<string, any>[]; extra: any}>;",
  );
  expect(signatureOf(executeSql, "brief")).not.toContain("Rows to keep");
});

test("a broken reference is unknown and a recursive one is named", () => {
  expect(signatureOf(upstream("a-b", tree, { $ref: "#/$defs/Missing" }))).toBe(
    'mcp.up["a-b"](args?: {root?: B_Node}): Promise<unknown>;\ntype B_Node = {children?: B_Node[]};',
  );
});

test("ordinary programs pass the checker and wrong arguments do not", () => {
  const errors = typeErrors(
    [executeSql, { ...upstream("walk-tree", tree), aliases: ["mcp.up.walkTree"] }],
    `const { rows, extra } = await executeSql("select 1", [1]);
     rows.filter((row) => row.p95 > 2000).map((row) => row.name.length + extra.a.b);
     await executeSql({ sql: input.sql, row_limit: 3 });
     (await mcp.up.walkTree({ root: { children: [{}] } })).anything;
     await Promise.all([mcp.up["walk-tree"](), callTool("x", {}), sleep(1), mcp.offline.tool()]);
     await executeSql({ query: "select 1" });
     await mcp.up.walkTree({ root: { children: [1] } });
     await mcp.up.missing();`,
  );
  expect(errors.map((line) => line.match(/^program\.ts\((\d+)/)?.[1])).toEqual(["6", "7", "8"]);
});

test("no name, text or tangle of references makes the declarations invalid", async () => {
  const text = fc.constantFrom("*/ x /*", "a\n}", "\u2028//", '"\\', "new", "__proto__", "`${x}`", "*", "/", "ok");
  const ref = fc.constantFrom("#", "#/$defs/A", "#/$defs/B", "#/$defs/C", "#/$defs/%", "other.json");
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.record({ $ref: ref }),
      fc.record({ enum: fc.array(fc.oneof(text, fc.jsonValue({ maxDepth: 1 }))) }),
      fc.record({ type: fc.constant("array"), items: fc.oneof(tie("schema"), fc.array(tie("schema"))) }),
      fc.record({ type: fc.constant("object"), additionalProperties: tie("schema") }),
      fc.record({ properties: fc.dictionary(text, tie("schema")), description: text, default: text, pattern: text }),
      fc.dictionary(fc.constantFrom("anyOf", "allOf", "oneOf"), fc.array(tie("schema"), { maxLength: 3 })),
      fc.dictionary(fc.constantFrom("type", "properties", "required", "items", "$ref"), fc.jsonValue({ maxDepth: 1 })),
    ),
  }));
  const document = fc
    .tuple(schema, fc.record({ A: schema, B: schema, C: schema }))
    .map(([root, $defs]) => ({ ...(root as object), $defs }));
  const tools = (await fc.sample(fc.tuple(text, document, document, text), { seed: 7, numRuns: 400 })).map(
    ([name, input, output, summary], index) => upstream(`${name}${index}`, input, output, summary),
  );
  expect(typeErrors([...tools, upstream("new", {}), upstream("then", {})])).toEqual([]);
});

test("a short declaration gives up depth before outer keys, and optional keys before required ones", () => {
  const wide = { properties: Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`key${index}`, {}])) };
  const page = { properties: { rows: { type: "array", items: wide }, cursor: { type: "string" } } };
  const text = signatureOf(upstream("list", { ...wide, required: ["key199"] }, page), "brief");
  expect(text).toMatch(/args: \{key199: any; key0\?.* more \*\/ \[key: string\]: any\}/);
  expect(text).toContain("Promise<{rows?: any[]; cursor?: string}>");
});

test("wide, deep and doubling schemas give short declarations", () => {
  const range = Array.from({ length: 20_000 }, (_, index) => `name${index}`);
  const twice = (next: number) => ({ properties: { a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } } });
  const schemas = [
    { properties: Object.fromEntries(range.map((name) => [name, { type: "string", description: name.repeat(99) }])) },
    { properties: { one: { type: "string", enum: range } } },
    range.reduce<object>((inner) => ({ allOf: [inner] }), {}),
    { $ref: "#/$defs/0", $defs: Object.fromEntries(range.slice(0, 60).map((_, index) => [index, twice(index + 1)])) },
  ];
  for (const schema of schemas) {
    expect(signatureOf(upstream("big", schema, schema, "long ".repeat(9999))).length).toBeLessThan(8000);
    expect(declareTools([upstream("big", schema, schema)]).length).toBeLessThan(60_000);
  }
});
