import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli, startTestServer, testHome } from "../testing/index.ts";
import { textTable } from "./terminal.ts";

let home;
beforeAll(async () => {
  home = await testHome();
});
afterAll(() => home[Symbol.asyncDispose]());

test("run takes code from -e, a file as Windows saves it, or standard input", async () => {
  const file = join(home.folder, "program.ts");
  writeFileSync(file, "\ufeffconst a: number = 1;\r\nreturn { a };\r\n");
  expect(await runCli(home, ["run", file])).toEqual({ status: 0, stdout: '{"a":1}\n', stderr: "" });
  expect(await runCli(home, ["run", "-"], 'console.log("aside"); "text"')).toEqual({
    status: 0,
    stdout: "text\n",
    stderr: "aside\n",
  });
  expect((await runCli(home, ["run", "--json", "-e", "return 2"])).stdout).toBe('{"ok":true,"value":2,"logs":[]}\n');
});

test("run exits with 1 and names the cause when the program or its file is at fault", async () => {
  const failed = await runCli(home, ["run", "--json", "-e", "null.x"]);
  expect([failed.status, JSON.parse(failed.stdout).error.line]).toEqual([1, 1]);
  expect(await runCli(home, ["run", "absent.ts"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("absent.ts cannot be read"),
  });
  expect((await runCli(home, ["run", "-"], Buffer.from("\ufeffreturn 1", "utf16le"))).stderr).toContain("UTF-8");
});

test("sql prints a table, JSON, or CSV whose text stays text", async () => {
  const statement = "SELECT -1 AS n, '=1+1' AS \"@name\", NULL AS missing, 'a,b' AS pair";
  expect((await runCli(home, ["sql", statement])).stdout).toBe(
    " n  @name  missing  pair\n--  -----  -------  ----\n-1  =1+1      NULL  a,b\n",
  );
  expect((await runCli(home, ["sql", "--csv", statement])).stdout).toBe(`n,'@name,missing,pair\n-1,'=1+1,,"a,b"\n`);
  expect((await runCli(home, ["sql", "--csv", "SELECT '007' AS id, 7 AS n"])).stdout).toBe("id,n\n'007,7\n");
  expect(JSON.parse((await runCli(home, ["sql", "--json", statement])).stdout).rows[0].n).toBe(-1);
  expect(await runCli(home, ["sql", "DELETE FROM spans"])).toMatchObject({ status: 1, stdout: "" });
});

test("a table's cells cannot send escape codes to the terminal", () => {
  expect(textTable(["a"], [["\u001b[2J\nx"]]).split("\n")[2]).toBe("\\u001b[2J\\nx");
});

test.each([
  ['{\n"policy": {"a": "allow"\n', "line 3"],
  ['{"polcy": {}}', "polcy"],
  ['{"policy": {"a": "yes"}}', "policy.a"],
  ['{"limits": {"statementRows": -1}}', "limits.statementRows"],
])("the config %j is refused with its place", async (text, place) => {
  const file = join(home.folder, "bad.json");
  writeFileSync(file, text);
  expect(await runCli(home, ["sql", "SELECT 1", "--config", file])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(place),
  });
});

test("a config may have a byte-order mark, comments and trailing commas", async () => {
  const file = join(home.folder, "loose.json");
  writeFileSync(file, '\ufeff{\r\n// small\r\n"limits": {"statementRows": 1,},}');
  expect((await runCli(home, ["sql", "SELECT 1 UNION SELECT 2", "--config", file])).stderr).toContain(
    "limits.statementRows",
  );
});

test("serve names a port that is in use", async () => {
  await using server = await startTestServer();
  const { status, stderr } = await runCli(home, ["serve", "--port", new URL(server.url).port]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("in use")]);
});
