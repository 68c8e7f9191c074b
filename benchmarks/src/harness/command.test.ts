import { type ChildProcess, execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { afterAll, describe, expect, test } from "vitest";

const root = mkdtempSync(join(tmpdir(), "spangate-test-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Runs `npm run bench -- harness` as from a folder that holds these files. */
async function harness(args, files = {}, env = {}, onStart = (_child) => {}) {
  const folder = mkdtempSync(join(root, "run-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  const line = [
    join(import.meta.dirname, "../cli.ts"),
    "harness",
    "--out",
    "out",
    "--repetitions",
    "1",
    ...args.split(" ").filter(Boolean),
  ];
  const running = promisify(execFile)(process.execPath, line, {
    env: { PATH: process.env.PATH, INIT_CWD: folder, SPANGATE_HOME: folder, ...env },
  });
  onStart(running.child);
  const { code = 0, stdout, stderr } = await running.catch((error) => error);
  const read = (type) => readFileSync(join(folder, `out/harness.${type}`), "utf8");
  return { code, stdout, stderr, read, run: () => JSON.parse(read("json")) };
}

const faults = ({ attempts }) => attempts.filter(({ correct }) => !correct);

test("the script gets all sixteen answers right in all three modes, and every output says that it is scripted", async () => {
  const { code, stdout, stderr, read, run } = await harness("");
  expect(code, stdout + stderr).toBe(0);
  const { attempts, data, driver } = run();
  expect([data, driver]).toEqual(["3,624 synthetic spans, seed 1", "scripted"]);
  expect(attempts).toHaveLength(48);
  expect(faults(run())).toEqual([]);
  const used = (mode) =>
    attempts.filter((attempt) => attempt.mode === mode).flatMap(({ calls }) => calls.map(({ name }) => name));
  expect(used("code")).toEqual(Array(16).fill("run_program"));
  expect(used("retrieval")).not.toContain("executeSql");
  for (const heading of `${stdout}\n${read("md")}`.match(/^#.*/gm)) expect(heading).toContain("scripted");
  expect(read("svg")).toMatch(/<text[^>]*>Tokens to answer one question \(scripted/);
}, 120_000);

describe("--trail", () => {
  const span = (id, parent, timestamp, duration, kind, more = {}) => ({
    span_id: id.repeat(16),
    parent_span_id: parent?.repeat(16) ?? null,
    span_name: kind?.toLowerCase() ?? "main",
    timestamp: `2025-03-${timestamp}.250000Z`,
    duration,
    status_code: "Ok",
    span_attributes: {
      "openinference.span.kind": kind,
      ...(kind === "LLM" && {
        "llm.model_name": "o3-mini",
        "llm.token_count.prompt": "410",
        "llm.token_count.completion": "52",
      }),
    },
    ...more,
  });
  const trace = (id, top, children) => {
    const trace_id = id.repeat(32);
    return { trace_id, spans: [{ ...top, trace_id, child_spans: children.map((child) => ({ ...child, trace_id })) }] };
  };
  const error = (id, category, impact) => ({ location: id.repeat(16), category, impact, description: "Made up." });
  const twice = span("2", "1", "19T16:00:01", "PT4.25S", "LLM");
  const labels = {
    errors: [error("3", "Tool-related", "HIGH"), error("3", "Tool-related", "LOW"), error("9", "Tool-related", "HIGH")],
    scores: [{ reliability_score: 2 }],
  };
  const download = {
    "trail/README.md": "Synthetic, in the shape of TRAIL.",
    "trail/dataset_info.json": { name: "synthetic" },
    [`trail/GAIA/${"a".repeat(32)}.json`]: trace("a", span("1", null, "19T16:00:00", "PT1M2.5S"), [
      twice,
      twice,
      span("3", "1", "19T16:00:06", "PT0.031S", "TOOL", { status_code: "Error" }),
      span("4", "1", "19T16:00:07", "PT1S", "TOOL"),
    ]),
    [`trail/GAIA/${"b".repeat(32)}.json`]: trace("b", span("5", null, "24T09:59:59", "PT1H"), [
      span("6", "5", "24T10:00:00", "PT6.25S", "LLM"),
    ]),
    [`trail/labels/${"a".repeat(32)}.json`]: JSON.stringify(labels).replace("}]", "},]").replace("Made up", "Made\0up"),
    [`trail/labels/${"b".repeat(32)}.json`]: {
      trace_id: "b".repeat(32),
      errors: [error("6", "Goal Deviation", "MEDIUM")],
      scores: [{ reliability_score: 4.5 }],
    },
    [`trail/labels/${"c".repeat(32)}.json`]: labels,
  };

  test("a download with TRAIL's faults is answered rightly in all three modes", async () => {
    const { code, stdout, stderr, run } = await harness("--trail trail", download);
    expect(code, stdout + stderr).toBe(0);
    expect(run()).toMatchObject({
      data: "6 spans of TRAIL (Patronus AI)",
      notAsked: ["session-cost"],
      expected: {
        "high-impact": [{ n: 1 }],
        p95: [{ p95_ms: 6150 }],
        windows: [{ n: 4 }, { n: 1 }, { n: 1 }],
        "tool-errors": [{ n: 2 }],
        reliability: [{ mean_score: 3.25 }],
        retries: [{ name: "tool", retries: 1, failed: 0 }],
        "tokens-by-model": [{ model: "o3-mini", tokens_in: 820, tokens_out: 104 }],
      },
    });
    expect(run().attempts.filter(({ correct }) => correct)).toHaveLength(45);
  });

  test.each([
    [{ "trail/notes.json": {} }, "holds no TRAIL trace"],
    [{ "trail/cut.json": '{"spans": [' }, "cut.json is not JSON"],
  ])("a folder of %j is refused with its cause", async (files, message) => {
    expect(await harness("--trail trail", files)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

describe("--model", () => {
  const small = "--spans 200 --questions mean-duration";
  const sql = "SELECT avg(latency_ms) AS mean_ms FROM spans";
  const program = { name: "run_program", input: { code: `return (await executeSql("${sql}")).rows` } };
  const config = (server) => ({ "config.json": { providers: { local: localProvider(server) } } });

  test("a model's calls reach the server, its answers are graded, and its own usage is priced", async () => {
    await using server = await startModelServer(({ turns, prompt, body }) => {
      const usage = { input: 1000, output: 100 };
      if (server.requests.length === 1) return { status: 429, headers: { "retry-after-ms": "1" } };
      if (turns.at(-1).role === "tool") return { usage, text: `It is ${prompt}` };
      const isCode = body.tools[0].function.name === "run_program";
      return { usage, toolCalls: [isCode ? program : { name: "executeSql", input: { sql } }] };
    });
    const { code, stderr, read, run } = await harness(
      `--model local:small ${small} --modes retrieval code`,
      config(server),
    );
    expect(code, stderr).toBe(0);
    expect(run().attempts).toMatchObject([
      { mode: "retrieval", correct: false, answer: "It is There is no tool executeSql." },
      { mode: "code", correct: true, turns: 2, inputTokens: 2000, outputTokens: 200, usd: expect.closeTo(0.0024, 8) },
    ]);
    expect(read("svg")).toContain("(1 of 1 wrong)");
    expect(read("md") + read("svg") + read("json")).not.toContain("scripted");
  });

  test("Anthropic's protocol works with a key from the environment, and asks for caching", async () => {
    await using server = await startModelServer(({ turns, prompt }) =>
      turns.at(-1).role === "tool" ? prompt : { toolCalls: [program] },
    );
    const { stderr, run } = await harness(`--model anthropic:claude-sonnet-4-5 ${small} --modes code`, {}, server.env);
    expect(run().attempts, stderr).toMatchObject([{ correct: true }]);
    expect(server.requests[1].body.cache_control).toEqual({ type: "ephemeral" });
  });

  test("the run stops before the request that could pass the cap, and keeps what it has", async () => {
    await using server = await startModelServer(({ turns, prompt }) => ({
      usage: { input: 1000, output: 15_000 },
      ...(turns.at(-1).role === "tool" ? { text: prompt } : { toolCalls: [program] }),
    }));
    const { code, stdout, run } = await harness(
      `--model local:large ${small} --modes code --repetitions 5 --max-usd 1`,
      config(server),
    );
    expect([code, server.requests.length]).toEqual([1, 3]);
    expect(stdout).toContain("0.93 of the cap of 1 USD (--max-usd)");
    expect(run().attempts).toMatchObject([{ correct: true }]);
  });

  test("Ctrl-C keeps the attempts that were paid for", async () => {
    let child: ChildProcess;
    await using server = await startModelServer(() => {
      if (server.requests.length === 2) child.kill("SIGINT");
      return server.requests.length === 1 ? "No idea." : { toolCalls: [program] };
    });
    const { code, run } = await harness(
      `--model local:small ${small} --modes code --repetitions 3`,
      config(server),
      {},
      (started) => {
        child = started;
      },
    );
    expect(code).toBe(1);
    expect(run()).toMatchObject({ stopped: "It was interrupted.", attempts: [{ answer: "No idea." }] });
  });

  test("a provider that refuses the key stops the run, and the key is not shown", async () => {
    await using server = await startModelServer(() => ({ status: 401, text: `Bad key ${server.env.OPENAI_API_KEY}` }));
    const { code, stdout, run } = await harness(`--model openai:gpt-4.1 ${small} --modes sql`, {}, server.env);
    expect([code, run().attempts]).toEqual([1, []]);
    expect(stdout).toContain("Bad key [redacted]");
  });

  test("with no provider it says how to set one up", async () => {
    expect(await harness("--model openai:gpt-4.1")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("OPENAI_API_KEY"),
    });
  });
});
