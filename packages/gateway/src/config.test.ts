import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { mcpServersSchema } from "./index.ts";
import { openTestGateway, startHttpMock, stdioMock } from "./testing/index.ts";

const env = { APP_TOKEN: "tok-123456", EMPTY: "" };

test.each([
  { type: "http", headers: { Authorization: "Bearer ${APP_TOKEN}" } },
  { headers: { Authorization: "Bearer ${env:APP_TOKEN}" }, autoApprove: ["reply"], timeout: 600_000 },
  { type: "remote", enabled: true, oauth: false, headers: { authorization: "Bearer {env:APP_TOKEN}" } },
  { bearer_token_env_var: "APP_TOKEN", tool_timeout_sec: 120 },
  { type: "streamable-http", headers: { Authorization: "Bearer ${EMPTY:-tok-123456}" } },
])("a client's entry %j sends its token, which never comes back", async (entry) => {
  await using mock = await startHttpMock({
    gate: ({ headers }, response) => headers.authorization !== "Bearer tok-123456" && !!response.writeHead(401).end(),
  });
  await using gateway = openTestGateway({ up: { url: mock.url, ...entry } }, { env });
  expect((await gateway.call("mcp.up.reply", { echo: "got tok-123456" })).args).toEqual({ echo: "got [redacted]" });
  await expect(gateway.call("mcp.up.rpcError", { message: "bad tok-123456" })).rejects.toThrow("bad [redacted]");
});

test("credentials are found in arguments, variables and addresses, and other values are left alone", async () => {
  const { command, args } = stdioMock();
  const environment = { DATABASE_URL: "postgres://app:pass-one@db/app", KEY_FILE: "/keys/app.pem", PORT: 123_456 };
  const rest = [
    "--api-key",
    "key-two",
    "--token=tok-three",
    "--header",
    "Authorization: Bearer ${FOUR}",
    "--root",
    "/srv/data",
  ];
  await using gateway = openTestGateway(
    { up: { type: "local", command: [command, ...args, ...rest], environment } },
    { env: { FOUR: "bearer-value-four" } },
  );
  const echo = "pass-one key-two tok-three bearer-value-four /keys/app.pem 123456 /srv/data";
  expect((await gateway.call("mcp.up.reply", { echo })).args.echo).toBe(
    `${"[redacted] ".repeat(4)}/keys/app.pem 123456 /srv/data`,
  );
});

test.each([
  ["JIRA_PROJECT_KEY", "PAYMENTS", "PAYMENTS"],
  ["AUTH_PROVIDER", "github", "github"],
  ["PGPASSWORD", "postgres", "postgres"],
  ["WORKSPACE_ID", "0123456789abcdef0123456789abcdef", "0123456789abcdef0123456789abcdef"],
  ["WIKI", "wk_0123456789abcdef0123456789", "[redacted]"],
  ["PGPASSWORD", "rpcError", "[redacted]"],
])("with %s=%s, a reply shows %s and every tool keeps its name", async (name, echo, shown) => {
  await using gateway = openTestGateway({ up: stdioMock({ [name]: echo }) });
  expect((await gateway.call("mcp.up.reply", { echo })).args.echo).toBe(shown);
  expect(gateway.list().map((tool) => tool.name)).toContain("mcp.up.rpcError");
});

test("with no servers, neither the MCP client nor the validator is loaded", () => {
  const host = `
    const { registerHooks } = await import("node:module");
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
    const { createGateway } = await import(${JSON.stringify(new URL("./index.ts", import.meta.url))});
    await using gateway = createGateway({ servers: {} });
    await gateway.settled(new AbortController().signal);`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", host], { encoding: "utf8" });
  expect(loaded).toContain("gateway.ts");
  expect(loaded).not.toMatch(/modelcontextprotocol|ajv/);
});

test("a variable that is not set stops only its server, and is named", async () => {
  await using gateway = openTestGateway({ bad: stdioMock({ KEY: "${MISSING}" }), good: stdioMock() }, { env });
  await expect(gateway.call("mcp.bad.reply")).rejects.toThrow("variable MISSING, which is not set");
  expect((await gateway.call("mcp.good.reply")).name).toBe("reply");
});

test.each([
  [{ up: {} }, 'either "command"'],
  [{ up: { command: "x", url: "http://127.0.0.1/mcp" } }, 'either "command"'],
  [{ up: { command: "x", envFile: ".env" } }, "envFile is not read"],
  [{ a: { command: "x" }, "a.b": { command: "x" } }, "Rename one"],
])("the section %j is refused", (section, reason) => {
  expect(mcpServersSchema.safeParse(section).error?.issues[0]?.message).toContain(reason);
});
