import { createCatalog, createPolicy, defineTool, localCaller } from "@spangate/core";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { datasetTools } from "../datasets/tools.ts";
import { type ProgramContext, programTools } from "../programs/tools.ts";
import { promptTools } from "../prompts/tools.ts";
import { openTestTools } from "../testing/index.ts";
import { type DiscoveryContext, discoveryTools } from "./tools.ts";

const things = ["issue", "branch", "release", "comment", "label", "invoice", "customer", "page", "channel", "ticket"];
const upstreamTools = ["github", "jira", "stripe", "notion", "slack", "linear", "zoom", "drive", "mail", "crm"].flatMap(
  (server) =>
    things.flatMap((thing) =>
      ["create", "get", "list", "update", "delete"].map((verb) =>
        defineTool({
          name: `mcp.${server}.${verb}_${thing}`,
          summary: `Use this to ${verb} one ${thing} of the account. ${"It takes the usual options. ".repeat(30)}`,
          effect: verb === "get" || verb === "list" ? "read" : "external",
          input: z.object({ id: z.string().describe("As shown in its address") }),
          output: z.unknown(),
          run: async () => null,
        }),
      ),
    ),
);

const builtIn = [...discoveryTools, ...programTools, ...promptTools, ...datasetTools];
const catalog = createCatalog<never>(builtIn, {
  list: () => upstreamTools,
  settled: async () => {},
  resolve: () => Promise.reject(new Error("Discovery calls nothing.")),
});
const app = await openTestTools<DiscoveryContext & ProgramContext>("sqlite", builtIn, () => ({
  catalog,
  runProgram: () => Promise.reject(new Error("Discovery runs nothing.")),
}));
afterAll(() => app[Symbol.asyncDispose]());

const declared = (text: string) => Array.from(text.matchAll(/^(?:function )?([\w.]+)\(/gm), (match) => match[1]);

test.each([
  ["create a GitHub issue", "mcp.github.create_issue"],
  ["remove invoices from stripe", "mcp.stripe.delete_invoice"],
  ["slack chanel list", "mcp.slack.list_channel"],
  ["mcp.jira.get_ticket", "mcp.jira.get_ticket"],
  ["get-latest-prompt", "getLatestPrompt"],
  ["list prompts", "listPrompts"],
  ["add examples to a dataset", "addDatasetExamples"],
  ["save this program", "saveProgram"],
])("among 500 upstream tools, %j finds %s first, in little text", async (query, name) => {
  const text = await app.call("searchTools", { query });
  expect(declared(text)[0]).toBe(name);
  expect(text.length).toBeLessThan(4000);
});

test("a delete comes first only when it is asked for", async () => {
  expect(declared(await app.call("searchTools", { query: "prompt" }))).not.toContain("deletePrompt");
  expect(declared(await app.call("searchTools", { query: "remove a prompt" }))[0]).toBe("deletePrompt");
});

test("a long list stays within what the model is shown, and names what it left out", async () => {
  const text = await app.call("searchTools", { query: "issue", limit: 50 });
  expect(Buffer.byteLength(text)).toBeLessThan(8000);
  expect(text).toMatch(/\/\/ \d+ more, best first: mcp\./);
});

test("no match gives an overview, and servers that are not connected are named", async () => {
  const upstreams = { status: () => [{ name: "wiki", state: "needs_login" }] };
  const text = await app.call("searchTools", { query: "xylophone" }, { upstreams });
  for (const part of ["Nothing matches", "saveProgram", "mcp.github (50 tools)", "wiki (needs_login)"]) {
    expect(text).toContain(part);
  }
});

test("what the caller may not call is neither found nor described", async () => {
  for (const rights of [
    { caller: { ...localCaller, role: "viewer" as const } },
    { caller: { ...localCaller, projects: ["demo"] } },
    { policy: createPolicy({}, true) },
    { policy: createPolicy({ "mcp.*.delete_*": "deny" }) },
  ]) {
    expect(await app.call("searchTools", { query: "github delete issue" }, rights)).not.toContain("delete_issue");
    await expect(app.call("describeTools", { names: ["mcp.github.delete_issue"] }, rights)).rejects.toMatchObject({
      code: "not_found",
    });
  }
});

test("a saved program is found as the call that runs it, in its latest version, until it is deleted", async () => {
  const program = { name: "weekly-cost", code: "return 1", input_schema: { properties: { days: { type: "number" } } } };
  await app.call("saveProgram", { ...program, description: "Spend for each model" });
  expect(await app.call("searchTools", { query: "spend by model" })).toContain(
    '{name: "weekly-cost"; input?: {days?: number}}',
  );
  await app.call("saveProgram", { ...program, description: "Dollars for each provider" });
  expect(await app.call("searchTools", { query: "dollars" })).toContain("/** Dollars for each provider */");
  expect(await app.call("describeTools", { names: ["weekly-cost"] })).toContain('name: "weekly-cost"');
  await app.call("deleteSavedProgram", { name: "weekly-cost" });
  expect(await app.call("searchTools", { query: "dollars" })).not.toContain("weekly-cost");
});

test("describeTools takes any spelling, adds the notes, and says which names it does not know", async () => {
  const names = ["get-latest-prompt", 'mcp.github["create_issue"]', "jira.getTicket", "listPromts"];
  const text = await app.call("describeTools", { names }, { policy: createPolicy() });
  expect(declared(text)).toEqual(["getLatestPrompt", "mcp.github.create_issue", "mcp.jira.get_ticket"]);
  expect(text).toContain("As shown in its address */ id: string}): Promise<any>; // waits for a person's approval");
  expect(text).toContain("named listPromts. Did you mean listPrompts");
  expect(await app.call("describeTools", { names: "mcp.zoom" })).toContain("The 50 tools of mcp.zoom: create_issue, ");
});
