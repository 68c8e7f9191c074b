import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { distPath } from "@spangate/core";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { clients } from "./clients.ts";
import { configFile, planSetup } from "./configure.ts";
import { jsonFormat, tomlFormat } from "./formats.ts";
import { httpTarget, stdioTarget } from "./target.ts";

const url = "http://127.0.0.1:4318/mcp";
let home;
beforeEach(() => {
  home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "spangate-setup-")));
});
afterEach(() => fs.rmSync(home, { recursive: true }));

const read = (file) => fs.readFileSync(file, "utf8");
const parsed = (file) => (file.endsWith(".toml") ? tomlFormat : jsonFormat).parse(read(file));
const userFile = (agent, env = {}, platform = "linux") => configFile(clients[agent], { home, platform, env });

function write(file, content) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

async function setUp(agent, target = { url }, file = userFile(agent)) {
  const plan = await planSetup(clients[agent], file, target);
  await plan.apply();
  return plan.change;
}

const bearer = (reference) => ({ Authorization: `Bearer ${reference}` });
const program = { command: "node", args: ["x", "stdio"], env: { A: "b" } };
const expected = {
  claude: [
    ".claude.json",
    ".mcp.json",
    "mcpServers",
    { type: "http", url, headers: bearer("${KEY}") },
    { type: "stdio", ...program },
  ],
  codex: [".codex/config.toml", ".codex/config.toml", "mcp_servers", { url, bearer_token_env_var: "KEY" }, program],
  cursor: [
    ".cursor/mcp.json",
    ".cursor/mcp.json",
    "mcpServers",
    { url, headers: bearer("${env:KEY}") },
    { type: "stdio", ...program },
  ],
  gemini: [
    ".gemini/settings.json",
    ".gemini/settings.json",
    "mcpServers",
    { type: "http", url, headers: bearer("${KEY}") },
    program,
  ],
  opencode: [
    ".config/opencode/opencode.json",
    "opencode.json",
    "mcp",
    { type: "remote", url, oauth: false, headers: bearer("{env:KEY}") },
    { type: "local", command: ["node", "x", "stdio"], environment: { A: "b" } },
  ],
  vscode: [
    ".config/Code/User/mcp.json",
    ".vscode/mcp.json",
    "servers",
    { type: "http", url, headers: bearer("${env:KEY}") },
    { type: "stdio", ...program },
  ],
};

test.each(Object.entries(expected))(
  "%s gets its own spelling of each transport, once",
  async (agent, [user, project, section, http, stdio]) => {
    const file = join(home, user);
    expect(configFile(clients[agent], {}, join(home, "repo"))).toBe(join(home, "repo", project));
    expect(await setUp(agent, { url, keyVariable: "KEY" })).toBe("add");
    expect(parsed(file)).toEqual({ [section]: { spangate: http } });

    const { ino } = fs.statSync(file);
    expect(await setUp(agent, { url, keyVariable: "KEY" })).toBe("none");
    expect(fs.statSync(file).ino).toBe(ino);

    expect(await setUp(agent, program)).toBe("update");
    expect(parsed(file)).toEqual({ [section]: { spangate: stdio } });
    expect(await setUp(agent, { url, keyVariable: "KEY" })).toBe("update");
    expect(parsed(file)).toEqual({ [section]: { spangate: http } });
  },
);

test("each client's own way of moving its config is followed", () => {
  expect(userFile("claude", { CLAUDE_CONFIG_DIR: join(home, "c") })).toBe(join(home, "c/.claude.json"));
  expect(userFile("codex", { CODEX_HOME: join(home, "c") })).toBe(join(home, "c/config.toml"));
  expect(userFile("vscode", {}, "darwin")).toBe(join(home, "Library/Application Support/Code/User/mcp.json"));
  const commented = write(join(home, "xdg/opencode/opencode.jsonc"), "{}");
  expect(userFile("opencode", { XDG_CONFIG_HOME: join(home, "xdg") })).toBe(commented);
});

describe("the rest of the file", () => {
  const json =
    '// mine\n{\n\t"big": 12345678901234567890,\n\t"mcpServers": {\n\t\t// the wiki\n\t\t"wiki": { "url": "https://wiki.example/mcp" }, // é\n\t},\n}\n';
  const toml =
    '# mine\nmodel = "m" # é\nbig = 9007199254740993\nratio = 1.0\nday = 2026-01-15\n\n# the wiki\n[mcp_servers.wiki]\nargs = [\n  "a", # first\n]\n\n[projects."/a.b"]\ntrust_level = "trusted"\n';

  test.each([
    ["cursor", json],
    ["cursor", `\ufeff${json.replaceAll("\n", "\r\n")}`],
    ["cursor", '{\n    "theme": "dark" // last\n}'],
    ["cursor", '{\n  // about the theme\n  "theme": "dark"\n}'],
    ["cursor", "// nothing yet\n"],
    ["codex", toml],
    ["codex", `\ufeff${toml.replaceAll("\n", "\r\n")}`],
    ["codex", 'model = "m"\n'],
    ["codex", "# nothing yet\n"],
    ["codex", "[mcp_servers]\n"],
    ["codex", '[mcp_servers]\nwiki = { url = "u" }\n'],
    ["codex", 'mcp_servers.wiki.url = "u"\n'],
  ])("keeps every line, its line endings and its byte-order mark: %s %#", async (agent, before) => {
    const file = write(userFile(agent), before);
    expect(await setUp(agent)).toBe("add");
    const after = read(file);
    expect(after).toContain(url);
    const lines = before.split("\n").filter((line) => line.trim() !== "");
    expect(after.split("\n").filter((line) => lines.includes(line))).toEqual(expect.arrayContaining(lines));
    expect(after.startsWith("\ufeff")).toBe(before.startsWith("\ufeff"));
    expect(after).not.toMatch(before.includes("\r") ? /[^\r]\n/ : /\r/);
    expect(await setUp(agent)).toBe("none");
  });

  test("in TOML is followed by our table, and stays as it is when that table changes", async () => {
    const file = write(userFile("codex"), toml);
    await setUp("codex", program);
    await setUp("codex");
    expect(read(file)).toBe(`${toml}\n[mcp_servers.spangate]\nurl = "${url}"\n`);
  });

  test("is kept in TOML whose servers are one inline table", async () => {
    const file = write(userFile("codex"), 'mcp_servers = { wiki = { url = "u" } }');
    await setUp("codex");
    expect(parsed(file)).toEqual({ mcp_servers: { wiki: { url: "u" }, spangate: { url } } });
  });

  test("keeps what the user added to our entry, but credentials do not follow it to another server", async () => {
    const file = write(
      userFile("gemini"),
      `{"mcpServers": {"spangate": {\n"url": "${url}",\n"timeout": 5, // slow\n"headers": {"X-Key": "s"}\n}}}`,
    );
    await setUp("gemini");
    expect(parsed(file).mcpServers.spangate).toEqual({ type: "http", url, timeout: 5, headers: { "X-Key": "s" } });
    await setUp("gemini", { url: "https://other.example/mcp" });
    expect(parsed(file).mcpServers.spangate).toEqual({ type: "http", url: "https://other.example/mcp", timeout: 5 });
    expect(read(file)).toContain("// slow");
  });

  test("keeps its mode, and a link stays a link, even one to a file that is not there yet", async () => {
    const real = write(join(home, "dotfiles/claude.json"), "{}");
    fs.chmodSync(real, 0o600);
    fs.symlinkSync("dotfiles/claude.json", userFile("claude"));
    fs.symlinkSync("dotfiles/new.json", join(home, ".mcp.json"));
    await setUp("claude");
    await setUp("claude", { url }, join(home, ".mcp.json"));
    expect(fs.statSync(real).mode & 0o777).toBe(0o600);
    expect(
      fs.readdirSync(dirname(real)).map((name) => [name, read(join(home, "dotfiles", name)).includes(url)]),
    ).toEqual([
      ["claude.json", true],
      ["new.json", true],
    ]);
    expect(fs.readlinkSync(userFile("claude"))).toBe("dotfiles/claude.json");
  });
});

test.each([
  ["cursor", '{\n"mcpServers": {\n"a": }', /not the JSON that Cursor reads: ValueExpected on line 3/],
  ["cursor", "[]", /does not hold an object/],
  ["cursor", '{"mcpServers": []}', /"mcpServers" is not an object/],
  ["cursor", '{"mcpServers": {}, "mcpServers": {}}', /there twice/],
  ["cursor", Buffer.from("\ufeff{}", "utf16le"), /not UTF-8/],
  ["cursor", Buffer.from('{"a": "é"}', "latin1"), /not UTF-8/],
  ["codex", 'a = 1\ntoken = "sk-private\n', /not the TOML that Codex reads: .*line 2/],
])("a file that cannot be read is refused and left as it was: %s %#", async (agent, content, message) => {
  const file = write(userFile(agent), content);
  const error = await setUp(agent).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("sk-private");
  expect(fs.readFileSync(file)).toEqual(Buffer.from(content));
});

test("the URL of a server, with or without its path, leads to its MCP endpoint", () => {
  const given = ["http://h:1", "http://h:1/", "http://h:1/mcp", "http://h:1/mcp/"];
  expect(given.map((address) => httpTarget(address).url)).toEqual(given.map(() => "http://h:1/mcp"));
  expect(httpTarget("https://h/gate").url).toBe("https://h/gate/mcp");
  expect(() => httpTarget("localhost:4318")).toThrow(/not an http/);
});

test.each([
  () => httpTarget("https://me:hunter2@h/mcp"),
  () => httpTarget("https://h/mcp?key=hunter2"),
  () => httpTarget(url, "sg_hunter2"),
  () => stdioTarget({ db: "postgres://me:hunter2@h/db" }, {}),
  () => stdioTarget({ readDb: "postgres://h/db?password=hunter2" }, {}),
])("a secret is refused without being repeated: %#", (make) => {
  expect(make).toThrow(
    expect.objectContaining({ code: "invalid_input", message: expect.not.stringContaining("hunter2") }),
  );
});

describe("the command", () => {
  const setup = (args, env = {}) =>
    promisify(execFile)(process.execPath, [distPath("../bin/spangate.js"), "setup", ...args], {
      cwd: home,
      env: { HOME: home, ...env },
    });

  test("a dry run shows our entry and nothing else of the file, and a real one writes no key", async () => {
    const file = write(join(home, ".claude.json"), '{"token": "theirs"}');
    const { stdout } = await setup(["--agent", "claude", "--auth", "--dry-run"]);
    expect(stdout).toContain(file);
    expect(stdout).toContain("Bearer ${SPANGATE_API_KEY}");
    expect(stdout).not.toContain("theirs");
    expect(read(file)).toBe('{"token": "theirs"}');

    await setup(["--agent", "claude", "--auth"], { SPANGATE_API_KEY: "the-key" });
    expect(parsed(file)).toEqual({
      token: "theirs",
      mcpServers: { spangate: { type: "http", url, headers: bearer("${SPANGATE_API_KEY}") } },
    });
  });

  test("what it writes for stdio starts this installation from any folder, with no PATH", async () => {
    await setup(["--agent", "cursor", "--scope", "project", "--stdio", "--db", "my store.db", "--read-only"], {
      SPANGATE_HOME: "state",
    });
    const { command, args, env } = parsed(join(home, ".cursor/mcp.json")).mcpServers.spangate;
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: { ...env, HOME: home, PATH: "" }, cwd: "/" }));
    const reply = await client
      .callTool({ name: "run_program", arguments: { code: "return 6 * 7" } })
      .finally(() => client.close());
    expect(reply.content).toEqual([{ type: "text", text: "42" }]);
    expect(args).toContain("--read-only");
    expect(env).toEqual({ SPANGATE_HOME: join(home, "state") });
    expect(fs.existsSync(join(home, "my store.db"))).toBe(true);
  });
});
