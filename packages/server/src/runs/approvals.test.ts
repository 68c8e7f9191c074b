import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { backends } from "@spangate/store/testing";
import { describe, expect, test, vi } from "vitest";
import { createKey, revokeKey } from "../auth/keys.ts";
import {
  clientKinds,
  commandLine,
  connectClient,
  postJson,
  runCli,
  spawnServer,
  startTestServer,
  testHome,
} from "../testing/index.ts";

const create = 'for (const name of ["a", "b", "c"]) await createDataset({ name });';
const remove =
  "const remove = (dataset_name) => deleteDataset({ dataset_name }).then(() => 'deleted', (error) => error.code);";
const programs = {
  "in a loop": `${remove} const out = []; for (const name of ["a", "b", "c"]) out.push(await remove(name)); return out`,
  "under Promise.all": `${remove} return Promise.all(["a", "b", "c"].map(remove))`,
};
const left = "return (await listDatasets({})).map((dataset) => dataset.name).sort()";
const pending = async (home) => JSON.parse((await runCli(home, ["approvals", "--json"])).stdout);

describe.each(clientKinds.flatMap((kind) => ["HTTP", "stdio"].map((transport) => [kind, transport])))(
  "elicitation with the %s client over %s",
  (kind, transport) => {
    test.each(Object.entries(programs))("approve, approve, deny %s deletes exactly twice", async (_, code) => {
      await using server = await startTestServer();
      await server.value(create);
      const shown = [];
      const person = (message) => ({ action: shown.push(message) < 3 ? "accept" : "decline", content: {} });
      await using client = await connectClient(kind, transport === "HTTP" ? server.url : server.home, { person });

      expect((await client.call("run_program", { code })).text).toBe('["deleted","deleted","denied"]');
      expect(shown.map((message) => /"dataset_name": "(.)"/.exec(message)[1])).toEqual(["a", "b", "c"]);
      expect(await server.value(left)).toEqual(["c"]);
    });
  },
);

test("approving a tool for the rest of the run asks once, and does not carry over to the next run", async () => {
  await using server = await startTestServer();
  const person = vi.fn(() => ({ action: "accept", content: { rest_of_run: true } }));
  await using client = await connectClient("1.x", server.url, { person });
  for (const times of [1, 2]) {
    await server.value(create);
    expect((await client.call("run_program", { code: programs["under Promise.all"] })).text).toBe(
      '["deleted","deleted","deleted"]',
    );
    expect(person).toHaveBeenCalledTimes(times);
  }
});

describe.each(backends)("with no elicitation, on %s", (backend) => {
  test("a person decides from the CLI, and another replica answers the resume", async () => {
    await using holder = await startTestServer({ backend });
    await using replica = await startTestServer({ home: holder.home });
    await holder.value(create);
    await using first = await connectClient("1.x", holder.url);
    await using second = await connectClient("1.x", replica.url);

    let { text } = await first.call("run_program", { code: programs["in a loop"], timeout_ms: 3000 });
    const [, resume] = /"resume": "([^"]+)"/.exec(text);
    for (const [name, verb] of [
      ["a", "approve"],
      ["b", "approve"],
      ["c", "deny"],
    ]) {
      expect(text).toMatch(/^Paused/);
      const [approval] = await pending(holder.home);
      expect(approval).toMatchObject({ tool: "deleteDataset", input: { dataset_name: name } });
      expect(await holder.value(left)).toContain(name);
      expect((await runCli(holder.home, ["approvals", verb, approval.id])).status).toBe(0);
      ({ text } = await second.call("run_program", { resume }));
    }
    expect(text).toBe('["deleted","deleted","denied"]');
    expect((await first.call("run_program", { resume })).text).toBe(text);
    expect(await holder.value(left)).toEqual(["c"]);
  });

  test("when the holder dies, resume says so and lists the writes done", async () => {
    await using home = await testHome(backend);
    await using holder = await spawnServer(home);
    await using replica = await startTestServer({ home });
    const { resume, approval } = await postJson(`${holder.url}/api/run`, {
      code: 'await createDataset({ name: "a" }); await deleteDataset({ dataset_name: "a" })',
    });
    await holder.kill("SIGKILL");

    const reply = await postJson(`${replica.url}/api/run`, { resume });
    expect(reply.error.message).toContain("died");
    expect(reply.writes).toContainEqual({ tool: "createDataset", input: '{"name":"a"}', outcome: "done" });
    expect((await runCli(home, ["approvals", "approve", approval.id])).status).toBe(1);
    expect(await replica.value(left)).toEqual(["a"]);
  });
});

test("resuming approves nothing, and an unanswered call is denied when its time is up", async () => {
  await using server = await startTestServer({ config: { limits: { approvalTimeoutMs: 500 } } });
  await server.value(create);
  const paused = await postJson(`${server.url}/api/run`, { code: `${remove} return remove("a")`, approve: true });
  expect(paused.error.code).toBe("approval_required");
  expect((await postJson(`${server.url}/api/run`, { resume: paused.resume, approve: true })).value).toBe("denied");
  expect(await server.value(left)).toEqual(["a", "b", "c"]);
});

test("a paused run ends when its key is revoked", async () => {
  await using server = await startTestServer({ auth: true });
  const { id, key } = await createKey(server.app.store, {
    name: "agent",
    role: "member",
    projects: null,
    expiresAt: null,
  });
  const code = 'await createDataset({ name: "a" }); await deleteDataset({ dataset_name: "a" })';
  const { approval } = await postJson(`${server.url}/api/run`, { code }, { authorization: `Bearer ${key}` });
  await revokeKey(server.app.store, id);
  await runCli(server.home, ["approvals", "approve", approval.id]);
  const outcome = () => server.app.call("executeSql", { sql: "SELECT outcome FROM program_runs" });
  await vi.waitFor(async () => expect((await outcome()).rows).toEqual([{ outcome: "error" }]), { timeout: 15_000 });
  expect(await server.app.call("listDatasets", {})).toHaveLength(1);
});

test("paused runs are bounded, and leave the pool to others", async () => {
  await using server = await startTestServer({ config: { limits: { pausedRuns: 2, programWorkers: 2 } } });
  await server.value(create);
  const code = 'await deleteDataset({ dataset_name: "a" })';
  expect((await server.run(code)).error.code).toBe("approval_required");
  expect((await server.run(code)).error.code).toBe("approval_required");
  expect(JSON.stringify((await server.run(code)).error)).toContain("limits.pausedRuns");
  expect(await server.value("1 + 1")).toBe(2);
});

test("the most specific pattern of the policy decides", async () => {
  const policy = { "delete*": "allow", deletePrompt: "deny", createDataset: "allow", "create*": "ask" };
  await using server = await startTestServer({ config: { policy } });
  await server.value(create);
  expect(await server.value(`${remove} return remove("a")`)).toBe("deleted");
  expect((await server.run('await callTool("delete-prompt", { prompt_identifier: "x" })')).error.code).toBe(
    "forbidden",
  );
  expect((await server.run('await createExperiment({ dataset_name: "b" })')).error.code).toBe("approval_required");
});

test("a direct call waits for approval as a program's does", async () => {
  await using server = await startTestServer({ mode: "direct" });
  await server.value(create);
  await using client = await connectClient("1.x", server.url);
  const [, resume] = /resumeCall\(\{"resume": "([^"]+)"/.exec(
    (await client.call("deleteDataset", { dataset_name: "a" })).text,
  );
  await runCli(server.home, ["approvals", "approve", (await pending(server.home))[0].id]);
  expect((await client.call("resumeCall", { resume })).isError).toBeFalsy();
  expect(await server.value(left)).toEqual(["b", "c"]);
});

test("`run` with no terminal refuses, unless told to wait for `approvals`", async () => {
  await using home = await testHome();
  const code = 'await deleteDataset({ dataset_name: "a" }); return "gone"';
  const refused = await runCli(home, ["run", "-e", create + code]);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("needs a person's approval") });

  const waiting = runCli(home, ["run", "--wait-for-approval", "-e", code]);
  const [approval] = await vi.waitUntil(async () => (await pending(home)).length > 0 && pending(home), {
    timeout: 30_000,
  });
  await runCli(home, ["approvals", "approve", approval.id]);
  expect(await waiting).toMatchObject({ status: 0, stdout: "gone\n" });
});

test("`run` on a terminal asks at a prompt, with the real arguments", async ({ skip }) => {
  skip(process.platform !== "linux", "it gets its terminal from util-linux's `script`");
  await using home = await testHome();
  const file = join(home.folder, "program.ts");
  writeFileSync(file, create + programs["in a loop"]);
  const command = [process.execPath, ...commandLine(home, ["run", file])].map((word) => `'${word}'`).join(" ");
  const terminal = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
    env: home.options.env,
  });
  let screen = "";
  terminal.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  for (const [name, answer] of [
    ["a", "y"],
    ["b", "yes"],
    ["c", ""],
  ]) {
    await vi.waitUntil(() => new RegExp(`"dataset_name": "${name}".*Allow it`, "s").test(screen), { timeout: 30_000 });
    terminal.stdin.write(`${answer}\r`);
  }
  expect(await once(terminal, "close")).toEqual([0, null]);
  expect(screen).toContain('["deleted","deleted","denied"]');
});
