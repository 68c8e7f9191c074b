import {
  type CallToolRequest,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { type Caller, publicError } from "@spangate/core";
import { keepResult } from "@spangate/tools";
import type { App } from "../app.ts";
import { type Approval, showCall } from "../runs/approvals.ts";
import { howToApprove } from "../runs/json-reply.ts";
import { errorText, present } from "../runs/present.ts";
import type { EndedRun, OpenRun, RunState } from "../runs/runs.ts";
import { version } from "../version.ts";
import { approvalForm, takeAnswer } from "./elicitation.ts";
import { emptyCapabilities, serveEmptyLists } from "./empty-lists.ts";
import type { Surface } from "./surfaces.ts";

export interface Connection {
  readonly app: App;
  readonly surface: Surface;
  readonly caller: Caller;
  /** Asks the person on a transport where the SDK cannot. The answer arrives through the database. */
  readonly pushApproval?: (approval: Approval) => Promise<void>;
}

const PROGRESS_EVERY_MS = 2000;

export function createMcpServer(connection: Connection): Server {
  const { app, surface, caller } = connection;
  const server = new Server(
    { name: "spangate", version },
    {
      capabilities: { tools: {}, ...emptyCapabilities },
      instructions: surface.instructions,
      inputRequired: { maxRounds: app.limits.programCalls, roundTimeoutMs: app.limits.approvalTimeoutMs },
    },
  );
  serveEmptyLists(server);
  server.setRequestHandler("tools/list", async () => ({ tools: await surface.list(caller) }));
  server.setRequestHandler("tools/call", async (request, context) => {
    const progress = reportProgress(context);
    try {
      const declared =
        Reflect.get(context.mcpReq.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY) ?? server.getClientCapabilities();
      return await callTool(connection, request, context, showsForms(declared));
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      return { content: [{ type: "text", text: errorText(publicError(error, app.log), []) }], isError: true };
    } finally {
      clearInterval(progress);
    }
  });
  return server;
}

/** An empty `elicitation` capability means forms. */
export function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const elicitation = capabilities?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function reportProgress({ mcpReq }: ServerContext): NodeJS.Timeout | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return setInterval(() => {
    progress += PROGRESS_EVERY_MS / 1000;
    const params = { progressToken, progress, message: `Running for ${progress} s` };
    // This fails only when the client has gone, which cancels the run by itself.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => undefined);
  }, PROGRESS_EVERY_MS);
}

async function callTool(
  connection: Connection,
  { params }: CallToolRequest,
  { mcpReq }: ServerContext,
  canElicit: boolean,
): Promise<CallToolResult | InputRequiredResult> {
  const { app, surface, caller, pushApproval } = connection;
  const { signal } = mcpReq;

  // The state only names rows, and both are checked against the caller, so it needs no signature.
  const [runId, approvalId] = mcpReq.requestState<string>()?.split(" ") ?? [];
  const answer = mcpReq.inputResponses?.approval;
  if (approvalId && answer) await takeAnswer(app.store, approvalId, answer, caller);

  let run: RunState | undefined = runId
    ? await app.runs.resume(runId, caller, signal)
    : await surface.call(params.name, params.arguments, caller, signal);
  if (!run) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${params.name}`);

  let pushed: string | undefined;
  while (run.state === "open" && (canElicit || pushApproval)) {
    if (run.approval && !pushApproval) {
      const inputRequests = { approval: inputRequired.elicit(approvalForm(run.approval)) };
      return inputRequired({ inputRequests, requestState: `${run.id} ${run.approval.id}` });
    }
    if (run.approval && run.approval.id !== pushed) await pushApproval?.(run.approval);
    pushed = run.approval?.id;
    run = await app.runs.resume(run.id, caller, signal);
  }
  return run.state === "open" ? openResult(run, surface) : endedResult(run, connection);
}

function openResult({ id, approval }: OpenRun, { resumeTool }: Surface): CallToolResult {
  const again = `${resumeTool}({"resume": "${id}"})`;
  const text = approval
    ? `Paused, not finished: a person must approve a call. Tell the user, then call ${again}. Do not send the call again.\n` +
      `${howToApprove(approval)}\nThe call: ${showCall(approval).slice(0, 1500)}`
    : `Not finished: the run has its approvals and is still working. Call ${again} again.`;
  return { content: [{ type: "text", text }] };
}

async function endedResult({ id, outcome }: EndedRun, { app, surface, caller }: Connection): Promise<CallToolResult> {
  const { text, images, isError } = await present(outcome, {
    budgetBytes: surface.budgetBytes,
    // The run is over, and an error in place of its value would have the caller make its writes again.
    keep: (json) =>
      keepResult(app.store, json, caller, app.limits).catch((err) => {
        app.log.warn({ err, run: id }, "a large result could not be stored");
        return undefined;
      }),
  });
  app.audit.recordShown(id, Buffer.byteLength(text));
  const content = [{ type: "text" as const, text }, ...images];
  return isError ? { content, isError } : { content };
}
