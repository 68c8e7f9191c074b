import { pathToFileURL } from "node:url";
import { createCatalog, createPolicy, defaultLimits, defineTool, localCaller } from "@spangate/core";
import { createSandbox } from "@spangate/sandbox";
import { silentLog } from "@spangate/store/testing";
import { z } from "zod";
import { hostTools, type Runtime } from "./workloads.ts";

type Run = (code: string) => Promise<unknown>;

/** The part of the peers' interfaces that is used. Their own types are not installed. */
interface Peers {
  addFunctionToUtcpDirectCall(name: string, callable: (n: number) => unknown): void;
  readonly CodeModeUtcpClient: {
    create(): Promise<{
      registerManual(template: object): Promise<unknown>;
      callToolChain(code: string): Promise<{ result: unknown }>;
    }>;
  };
  readonly Monty: new (code: string) => object;
  runMontyAsync(program: object, options: { externalFunctions: object }): Promise<unknown>;
}

const input = z.strictObject({ n: z.number().default(0) });

function openSpangate(stack: AsyncDisposableStack): Run {
  const sandbox = createSandbox({ limits: defaultLimits, log: silentLog });
  stack.defer(() => sandbox.close());
  const catalog = createCatalog(
    Object.entries(hostTools).map(([name, run]) =>
      defineTool({ name, summary: name, effect: "read", input, output: z.unknown(), run }),
    ),
  );
  const shared = { caller: localCaller, policy: createPolicy(), limits: defaultLimits, log: silentLog };
  return async (code) => {
    const outcome = await sandbox.run({ code, catalog, context: { ...shared, signal: new AbortController().signal } });
    return outcome.ok ? JSON.parse(outcome.json ?? "null") : outcome.error;
  };
}

async function openUtcp({ addFunctionToUtcpDirectCall: register, CodeModeUtcpClient }: Peers): Promise<Run> {
  const template = (callable_name: string): object => ({ call_template_type: "direct-call", callable_name });
  const tools = Object.entries(hostTools).map(([name, run]) => {
    register(name, (n) => run({ n }));
    const inputs = { type: "object", properties: { n: { type: "number" } } };
    return { name, description: name, inputs, tool_call_template: template(name) };
  });
  register("manual", () => ({ utcp_version: "1.0.0", tools }));
  const client = await CodeModeUtcpClient.create();
  await client.registerManual({ name: "host", ...template("manual") });
  return async (code) => (await client.callToolChain(code)).result;
}

export async function openRuntimes(entry: string, stack: AsyncDisposableStack): Promise<Record<Runtime, Run>> {
  const peers: Peers = await import(pathToFileURL(entry).href);
  return {
    spangate: openSpangate(stack),
    utcp: await openUtcp(peers),
    monty: (code) => peers.runMontyAsync(new peers.Monty(code), { externalFunctions: hostTools }),
  };
}
