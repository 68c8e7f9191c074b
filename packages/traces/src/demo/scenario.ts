/** The made-up application: a shop's support agent, which hands harder questions to specialists. */

export interface Model {
  readonly name: string;
  readonly provider: string;
  readonly firstTokenMs: number;
  readonly msPerToken: number;
  /** How many times slower the model is in the later part of the period. */
  readonly slowdown: number;
}

export interface DemoTool {
  readonly name: string;
  readonly description: string;
  readonly medianMs: number;
  readonly failureRate: number;
  readonly failure: Failure;
}

export interface Failure {
  readonly type: string;
  readonly message: string;
}

interface Fault {
  readonly label: string;
  readonly explanation: string;
}

export interface Agent {
  readonly name: string;
  readonly models: readonly [Model, ...Model[]];
  readonly tools: readonly [DemoTool, ...DemoTool[]];
  readonly delegates?: readonly [Agent, ...Agent[]];
}

const gpt4o: Model = { name: "gpt-4o", provider: "openai", firstTokenMs: 480, msPerToken: 9, slowdown: 2.6 };
const mini: Model = { name: "gpt-4o-mini", provider: "openai", firstTokenMs: 310, msPerToken: 6, slowdown: 1 };
const sonnet: Model = {
  name: "claude-sonnet-4-5",
  provider: "anthropic",
  firstTokenMs: 820,
  msPerToken: 13,
  slowdown: 1,
};
const flash: Model = { name: "gemini-2.5-flash", provider: "google", firstTokenMs: 350, msPerToken: 4, slowdown: 1 };

export const embeddingModel = "text-embedding-3-small";

function tool(
  name: string,
  description: string,
  medianMs: number,
  failureRate: number,
  type: string,
  message: string,
): DemoTool {
  return { name, description, medianMs, failureRate, failure: { type, message } };
}

const lookupOrder = tool(
  "lookup_order",
  "Fetch an order by its number.",
  90,
  0.06,
  "KeyError",
  "No order has that number",
);
const trackParcel = tool(
  "track_parcel",
  "Ask the carrier where a parcel is.",
  640,
  0.28,
  "TimeoutError",
  "The carrier did not answer in time",
);
const issueRefund = tool(
  "issue_refund",
  "Refund all or part of an order.",
  410,
  0.14,
  "PermissionError",
  "The amount is above the refund limit",
);
const runSql = tool(
  "run_sql",
  "Query the billing database.",
  230,
  0.16,
  "OperationalError",
  "no such column: invoice_total",
);
const webSearch = tool("web_search", "Search the web.", 1100, 0.1, "HTTPError", "503 Service Unavailable");
const calculator = tool("calculator", "Evaluate an expression.", 3, 0.02, "ValueError", "The expression is empty");

const factChecker: Agent = { name: "fact_checker", models: [flash], tools: [webSearch, calculator] };
const researcher: Agent = {
  name: "research_agent",
  models: [sonnet, flash],
  tools: [webSearch, trackParcel],
  delegates: [factChecker],
};
const billing: Agent = { name: "billing_agent", models: [gpt4o, sonnet], tools: [runSql, issueRefund, calculator] };

export const supportAgent: Agent = {
  name: "support_agent",
  models: [gpt4o, gpt4o, mini],
  tools: [lookupOrder, lookupOrder, trackParcel, issueRefund],
  delegates: [researcher, billing],
};

export const rateLimit: Failure = { type: "RateLimitError", message: "429 Too Many Requests" };

/** Faults of reasoning that leave no error status, named as in TRAIL's taxonomy. */
export const modelFaults: readonly [Fault, ...Fault[]] = [
  { label: "Instruction Non-compliance", explanation: "The reply leaves out a step that the system prompt requires." },
  { label: "Formatting Errors", explanation: "The reply does not have the format that was asked for." },
  { label: "Goal Deviation", explanation: "The agent went on with a task that the customer did not ask for." },
  { label: "Language-only", explanation: "The reply states a date that no tool returned." },
];
