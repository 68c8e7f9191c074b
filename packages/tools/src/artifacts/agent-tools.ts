import { defineTool, isObject, ToolError } from "@spangate/core";
import { json, time } from "@spangate/store";
import { z } from "zod";
import { errorOutput, waitInput } from "../evaluations/inputs.ts";
import { checkedProgramInput } from "../programs/input.ts";
import { storable, storedName, storedObject } from "../records/storable.ts";
import { type Agent, allAgents, findAgent } from "./agents/find.ts";
import type { ArtifactContext } from "./context.ts";
import { artifactType } from "./document.ts";
import { artifactOutput, listArtifactRecords, ownedBy } from "./records.ts";
import type { AgentPlan } from "./runs.ts";

const runStatus = z.enum(["queued", "running", "succeeded", "partially_failed", "failed"]);

const agentOutput = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  version: z.int(),
  built_in: z.boolean(),
  tools: z.array(z.string()).describe("Those that its code calls by name"),
  inputs: z.record(z.string(), z.looseObject({ required: z.boolean() })).describe("Each one's JSON Schema"),
});

function showAgent(agent: Agent, { catalog }: ArtifactContext): z.output<typeof agentOutput> {
  const { name, description, version, code, input_schema } = agent;
  const { properties, required } = input_schema ?? {};
  const called = new Set(code.match(/\b\w+(?=[(<"'])/g));
  const inputs = Object.entries(isObject(properties) ? properties : {}).map(([field, schema]) => [
    field,
    { ...(isObject(schema) && schema), required: Array.isArray(required) && required.includes(field) },
  ]);
  return {
    id: name,
    name,
    description,
    version,
    built_in: agent.builtIn,
    tools: catalog.builtIn.map((tool) => tool.name).filter((tool) => called.has(tool)),
    inputs: Object.fromEntries(inputs),
  };
}

const listAgents = defineTool({
  name: "listAgents",
  aliases: ["phoenix_list_agents"],
  summary:
    "List the agents: programs whose document, such as a report, is kept as an artifact. invokeAgent runs one; saveProgram adds one.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({}),
  output: z.object({ data: z.object({ agents: z.array(agentOutput), count: z.int() }) }),
  async run(_, context: ArtifactContext) {
    const agents = (await allAgents(context)).map((agent) => showAgent(agent, context));
    return { data: { agents, count: agents.length } };
  },
});

const invokeAgent = defineTool({
  name: "invokeAgent",
  aliases: ["phoenix_invoke_agent"],
  summary:
    "Start an agent in the background, with your rights; project-brief makes an HTML report on a project. Follow with getRunStatus.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject({
    agent_id: storedName,
    inputs: storedObject,
    params: storable(z.looseObject({ output_formats: z.array(artifactType).max(20).optional() }))
      .optional()
      .describe("The agent gets it as input.params"),
  }),
  output: z.object({ data: z.object({ runId: z.string(), status: runStatus, message: z.string() }) }),
  async run({ agent_id, inputs, params }, context: ArtifactContext) {
    const { caller, jobs } = context;
    if (context.inJob) {
      throw new ToolError(
        "forbidden",
        "An agent cannot invoke an agent.",
        "Use runSavedProgram, which runs within this run.",
      );
    }
    const agent = await findAgent(context, agent_id);
    const checked = (await checkedProgramInput(agent, inputs)) as object;
    const plan: AgentPlan = {
      code: agent.code,
      input: params ? { ...checked, params } : checked,
      repeatable: agent.builtIn,
      formats: params?.output_formats ?? [],
    };
    const run = {
      agent_id,
      agent_version: agent.version,
      inputs: json(plan.input),
      errors: json([]),
      owner_id: caller.id,
    };
    const runId = await jobs.submit({ kind: "agent", input: plan, caller }, (transaction, id) =>
      transaction
        .insertInto("agent_runs")
        .values({ ...run, id, status: "queued", created_at: time() })
        .execute(),
    );
    const message = `${agent_id} is queued. getRunStatus({run_id, wait_ms}) waits for its artifact.`;
    return { data: { runId, status: "queued" as const, message } };
  },
});

const getRunStatus = defineTool({
  name: "getRunStatus",
  aliases: ["phoenix_get_run_status"],
  summary: "Get the status of an agent's run, and its artifact once there is one. With wait_ms, wait for it to finish.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({ run_id: storedName.toLowerCase(), wait_ms: waitInput }),
  output: z.object({
    data: z.object({
      runId: z.string(),
      status: runStatus,
      agentId: z.string().nullable().describe("Null for an upload"),
      agentVersion: z.int().nullable(),
      inputs: z.unknown(),
      errors: z.array(errorOutput),
      createdAt: z.string(),
      startedAt: z.string().nullable(),
      finishedAt: z.string().nullable(),
      artifacts: z.array(artifactOutput),
    }),
  }),
  async run({ run_id, wait_ms }, context: ArtifactContext) {
    const { store, jobs, caller, signal } = context;
    const query = store.state
      .selectFrom("agent_runs")
      .select(["id as runId", "status", "agent_id as agentId", "agent_version as agentVersion", "inputs", "errors"])
      .select(["created_at as createdAt", "started_at as startedAt", "finished_at as finishedAt"])
      .where((row) => row.and({ id: run_id, ...ownedBy(caller) }));
    const missing = (): ToolError => new ToolError("not_found", `You have no run with the id ${run_id}.`);
    let run = await query.executeTakeFirstOrThrow(missing);
    if (!run.finishedAt && wait_ms > 0) {
      await jobs.get(run_id, { caller, waitMs: wait_ms, signal });
      run = await query.executeTakeFirstOrThrow(missing);
    }
    return { data: { ...run, artifacts: run.finishedAt ? await listArtifactRecords(context, { run_id }) : [] } };
  },
});

export const agentTools = [listAgents, invokeAgent, getRunStatus];
