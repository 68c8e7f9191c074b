import { setTimeout as sleep } from "node:timers/promises";
import {
  type Call,
  createCatalog,
  createPolicy,
  defaultLimits,
  defineTool,
  JsonText,
  type Limits,
  localCaller,
  type Tool,
  ToolError,
} from "@spangate/core";
import { z } from "zod";
import type { ProgramError, RunOutcome, RunRequest } from "../run.ts";
import type { ProgramContext } from "../run-state.ts";
import { createSandbox, type Sandbox } from "../sandbox.ts";

export type RunOptions = Partial<Pick<RunRequest<Call>, "timeoutMs" | "input" | "onWrite">> & Partial<Call>;

export interface Harness extends AsyncDisposable {
  readonly sandbox: Sandbox;
  /** The ids given to the tools that write, in order. */
  readonly written: unknown[];
  /** `wait` calls: how many were ever in flight at once, and how many saw their signal abort. */
  readonly waits: { now: number; most: number; aborted: number };
  run(code: string, options?: RunOptions): Promise<RunOutcome>;
  call(name: string, options?: RunOptions): Promise<RunOutcome>;
  value(code: string, options?: RunOptions): Promise<unknown>;
  error(code: string, options?: RunOptions): Promise<ProgramError>;
}

/** A sandbox with a few built-in tools, and an upstream server named `up`. */
export function openHarness(overrides: Partial<Limits> = {}): Harness {
  const limits = { ...defaultLimits, ...overrides };
  const log = { info() {}, warn() {}, error: (fields: object, message: string) => console.error(message, fields) };
  const written: unknown[] = [];
  const waits = { now: 0, most: 0, aborted: 0 };

  const tool = <Input extends z.ZodType>(
    name: string,
    effect: Tool<never>["effect"],
    input: Input,
    run: (input: z.output<Input>, context: ProgramContext) => Promise<unknown>,
    output: z.ZodType = z.unknown(),
  ): Tool<ProgramContext> => defineTool({ name, summary: `The ${name} tool.`, effect, input, output, run });

  const writeInput = z.strictObject({
    id: z.number(),
    ms: z.number().optional(),
    fail: z.enum(["conflict", "timeout"]).optional(),
  });
  async function write({ id, ms, fail }: z.output<typeof writeInput>, { signal }: Call): Promise<unknown> {
    if (ms) await sleep(ms, undefined, { signal });
    if (fail) throw new ToolError(fail, "The write failed.");
    written.push(id);
    return { id };
  }

  const builtIn: Tool<ProgramContext>[] = [
    tool("echo", "read", z.unknown(), async (input) => input),
    tool("wait", "read", z.strictObject({ ms: z.number() }), async ({ ms }, { signal }) => {
      waits.most = Math.max(waits.most, ++waits.now);
      await sleep(ms, undefined, { signal })
        .catch(() => waits.aborted++)
        .finally(() => waits.now--);
      return ms;
    }),
    defineTool({
      name: "listRows",
      summary: "Rows as JSON text.",
      effect: "read",
      positional: ["count", "label"],
      input: z.strictObject({ count: z.number(), label: z.string().default("row"), from: z.number().default(0) }),
      output: z.object({ rows: z.array(z.object({ id: z.number(), label: z.string() })) }),
      run: async ({ count, label, from }) =>
        new JsonText(JSON.stringify({ rows: Array.from({ length: count }, (_, id) => ({ id: from + id, label })) })),
    }),
    tool("save", "write", writeInput, write, z.object({ id: z.number() })),
    tool("saveAll", "write", z.strictObject({ items: z.array(writeInput) }), ({ items }, call) =>
      Promise.all(items.map((item) => write(item, call))),
    ),
    tool("remove", "delete", writeInput, write),
    tool("nested", "read", z.strictObject({ code: z.string(), input: z.unknown().optional() }), (program, context) =>
      context.runProgram(program),
    ),
  ];
  const upstream = [
    tool("mcp.up.write", "external", writeInput, write),
    tool("mcp.up.search", "read", z.strictObject({ query: z.string() }), async ({ query }) => [query]),
    tool("mcp.up.fails", "read", z.unknown(), async () => {
      throw new ToolError("upstream", "mcp.up.fails said no.", "Ask nicely.");
    }),
    ...["then", "get-profile"].map((name) => tool(`mcp.up.${name}`, "read", z.unknown(), async () => name)),
  ];
  const catalog = createCatalog(builtIn, {
    list: () => upstream,
    settled: async () => {},
    async resolve(name) {
      const found = upstream.find((known) => known.name === name);
      if (!found) throw new ToolError("not_found", `No tool is named ${name}.`);
      return found;
    },
  });

  const sandbox = createSandbox({ limits, log });
  const policy = createPolicy({ "mcp.up.write": "allow" });
  const requestOf = ({ timeoutMs, input, onWrite, ...call }: RunOptions = {}): Omit<RunRequest<Call>, "code"> => {
    const context = { caller: localCaller, signal: new AbortController().signal, policy, limits, log, ...call };
    return { timeoutMs, input, onWrite, catalog, context };
  };
  const run: Harness["run"] = (code, options) => sandbox.run({ code, ...requestOf(options) });
  return {
    sandbox,
    written,
    waits,
    run,
    call: (name, options) => sandbox.runCall({ name, ...requestOf(options) }),
    async value(code, options) {
      const outcome = await run(code, options);
      if (!outcome.ok) throw new Error(`The program failed: ${JSON.stringify(outcome.error)}`);
      return outcome.json === undefined ? undefined : JSON.parse(outcome.json);
    },
    async error(code, options) {
      const outcome = await run(code, options);
      if (outcome.ok) throw new Error(`The program succeeded: ${outcome.json}`);
      return outcome.error;
    },
    [Symbol.asyncDispose]: () => sandbox.close(),
  };
}
