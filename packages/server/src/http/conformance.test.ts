import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { distPath } from "@spangate/core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { keyHeaders, startTestServer } from "../testing/index.ts";

let plain;
let guarded;
beforeAll(async () => {
  [plain, guarded] = await Promise.all([startTestServer(), startTestServer({ auth: true })]);
});
afterAll(() => Promise.all([plain, guarded].map((server) => server[Symbol.asyncDispose]())));

/** Its output, which a failure shows too. */
async function run(command, args) {
  const { stdout } = await promisify(execFile)(command, args, { cwd: plain.home.folder }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout?.slice(-4000)}`);
  });
  return stdout;
}

const conformance = (...args) => run(process.execPath, [distPath("../node_modules/.bin/conformance"), ...args]);

test.each(["2025-11-25", "2026-07-28"])(
  "every conformance scenario of %s that needs no fixture passes",
  async (revision) => {
    const expected = join(import.meta.dirname, "conformance-expected-failures.yaml");
    const output = await conformance(
      "server",
      "--url",
      `${plain.url}/mcp`,
      "--requirements",
      revision,
      "--expected-failures",
      expected,
    );
    expect(output).toContain("✓ tools-list");
  },
);

test("the OAuth server's metadata passes the conformance suite", async () => {
  const output = await conformance(
    "authorization",
    "--url",
    guarded.url,
    "--scenario",
    "authorization-server-metadata-endpoint",
  );
  expect(output).toMatch(/[1-9]\d*\/\d+, 0 failed/);
});

// The Inspector brings a web application and its build tools, so it is fetched here and is not a dependency.
test.skipIf(!process.env.CI)(
  "the MCP Inspector's CLI lists and calls the tool, with a key (needs CI set, since it is a download)",
  { timeout: 300_000 },
  async () => {
    const { authorization } = await keyHeaders(guarded, "viewer");
    const inspector = async (...args) => {
      const cli = [
        "--yes",
        "--ignore-scripts",
        "@modelcontextprotocol/inspector@2.19.0",
        "--cli",
        `${guarded.url}/mcp`,
      ];
      return JSON.parse(
        await run("npx", [
          ...cli,
          "--transport",
          "http",
          "--header",
          `Authorization: ${authorization}`,
          "--method",
          ...args,
        ]),
      );
    };
    expect((await inspector("tools/list")).tools.map(({ name }) => name)).toEqual(["run_program"]);
    const { content } = await inspector("tools/call", "--tool-name", "run_program", "--tool-arg", "code=return 6 * 7");
    expect(content).toEqual([{ type: "text", text: "42" }]);
  },
);
