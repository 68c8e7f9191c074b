import { column, type Spelling, type SqlText, type Tables } from "../table.ts";

const { id, integer, real, text, boolean, time, now, json } = column;

type JsonObject = Record<string, unknown>;

const projectIds = (names: string, sql: Spelling): string =>
  `(select p.id from ${sql.table("projects")} p where p.name in ${names})`;

const traceIds = (names: string, sql: Spelling): string =>
  `(select r.id from ${sql.table("traces")} r where r.project_rowid in ${projectIds(names, sql)})`;

/** Our tables carry the project's name. Phoenix's reach it through the trace. */
const ofProject =
  (traceRowid: SqlText) =>
  (names: string, sql: Spelling): string =>
    sql.attached ? `${traceRowid(sql)} in ${traceIds(names, sql)}` : `t.project in ${names}`;

const ownTrace: SqlText = () => "t.trace_rowid";
const traceOfSpan: SqlText = (sql) => `(select s.trace_rowid from ${sql.table("spans")} s where s.id = t.span_rowid)`;

const projectOf =
  (traceRowid: SqlText): SqlText =>
  (sql) =>
    `(select p.name from ${sql.table("traces")} r join ${sql.table("projects")} p on p.id = r.project_rowid where r.id = ${traceRowid(sql)})`;

/** A scalar subquery, because a join would stay in the plan of an aggregate that never reads the payload. */
const payload =
  (name: string): SqlText =>
  (sql) =>
    `(select y.${name} from ${sql.table("span_payloads")} y where y.span_rowid = t.id)`;

const attribute =
  (...path: string[]): SqlText =>
  (sql) =>
    sql.jsonText("t.attributes", ...path);

const latency: SqlText = (sql) => sql.millisBetween("t.start_time", "t.end_time");

/**
 * Keeping a deep trace's sums up to date as it grows would take quadratic time. The writer leaves them null there
 * until the trace is quiet, and meanwhile they are summed from the nearest descendants that have theirs.
 */
const cumulative =
  (stored: string, own: (row: string) => string): SqlText =>
  (sql) =>
    `coalesce(t.${stored}, (with recursive below(span_id, pending, amount) as (` +
    `select t.span_id, true, cast(${own("t")} as bigint) union all ` +
    `select c.span_id, c.${stored} is null, coalesce(c.${stored}, ${own("c")}) from below b cross join ${sql.table("spans")} c ` +
    `${sql.indexedBy("spans", "parent_id", "trace_rowid")} ` +
    "where b.pending and c.parent_id = b.span_id and c.trace_rowid = t.trace_rowid and not c.cycle_cut and c.id <> t.id" +
    ") select cast(sum(amount) as bigint) from below))";

const withDescendants = integer("with descendants, so do not sum");

const heavy = { heavy: true };

const annotation = {
  name: text(),
  label: text().nullable(),
  score: real().nullable(),
  explanation: text().nullable(),
  metadata: json<JsonObject>().defaulted(),
  annotator_kind: text<"LLM" | "CODE" | "HUMAN">("LLM, CODE or HUMAN"),
  created_at: now(),
  updated_at: now(),
  user_id: integer().nullable(),
  identifier: text("tells apart annotations of one name on one target").defaulted(),
  source: text<"API" | "APP">().defaulted(),
};

const telemetry = { area: "telemetry", origin: "phoenix" } as const;

export const telemetryTables = {
  spans: {
    ...telemetry,
    note: "One step of a trace. A span's parent p: p.span_id = s.parent_id AND p.trace_rowid = s.trace_rowid.",
    parent: { table: "traces", copies: { id: "trace_rowid", project: "project", trace_id: "trace_id" } },
    inProjects: ofProject(ownTrace),
    columns: {
      id: id(),
      trace_rowid: integer("traces.id"),
      span_id: text("hex, unique within its trace"),
      parent_id: text("the parent's span_id; null for a root").nullable(),
      name: text(),
      span_kind: text(
        "LLM, TOOL, AGENT, CHAIN, RETRIEVER, EMBEDDING, RERANKER, GUARDRAIL, EVALUATOR, PROMPT or UNKNOWN",
      ),
      start_time: time().indexedAfter([], ["project"]),
      end_time: time(),
      attributes: json<JsonObject>("nested; read one with attributes ->> 'llm.model_name'").computed(
        payload("attributes"),
        { heavy: true, dottedKeys: true },
      ),
      events: json<JsonObject[]>("[{name, timestamp, attributes}]").computed(payload("events"), heavy),
      status_code: text<"OK" | "ERROR" | "UNSET">("OK, ERROR or UNSET").defaulted(),
      status_message: text().defaulted(),
      cumulative_error_count: withDescendants.computed(
        cumulative("subtree_errors", (row) => `case when ${row}.status_code = 'ERROR' then 1 else 0 end`),
      ),
      cumulative_llm_token_count_prompt: withDescendants.computed(
        cumulative("subtree_input", (row) => `coalesce(${row}.llm_token_count_prompt, 0)`),
      ),
      cumulative_llm_token_count_completion: withDescendants.computed(
        cumulative("subtree_output", (row) => `coalesce(${row}.llm_token_count_completion, 0)`),
      ),
      llm_token_count_prompt: integer().nullable(),
      llm_token_count_completion: integer().nullable(),
      project: text("the project's name").added(projectOf(ownTrace)),
      trace_id: text("hex").added(
        (sql) => `(select r.trace_id from ${sql.table("traces")} r where r.id = t.trace_rowid)`,
      ),
      session_id: text("its trace's session")
        .nullable()
        .added(
          (sql) =>
            `(select e.session_id from ${sql.table("traces")} r join ${sql.table("project_sessions")} e on e.id = r.project_session_rowid where r.id = t.trace_rowid)`,
        ),
      latency_ms: real().added(latency),
      model: text().nullable().added(),
      provider: text().nullable().added(),
      tool_name: text().nullable().added(),
      input: text().nullable().computed(payload("input"), heavy).added(attribute("input", "value")),
      output: text().nullable().computed(payload("output"), heavy).added(attribute("output", "value")),
      input_tokens: integer("includes cached; each token is on one span, so sum() is right").nullable().added(),
      output_tokens: integer().nullable().added(),
      cached_tokens: integer("input tokens read from a cache").nullable().added(),
      cost_usd: real("null when the model has no known price").nullable().added(),
      links: json<JsonObject[]>().computed(payload("links"), heavy).added(),
      resource: json<JsonObject>("the sender's resource attributes")
        .computed(payload("resource"), { heavy: true, dottedKeys: true })
        .added(),
      scope: json<JsonObject>("the instrumentation's {name, version, attributes}")
        .computed(payload("scope"), heavy)
        .added(),
      otel_kind: text("INTERNAL, CLIENT, SERVER, …").computed(payload("otel_kind"), heavy).added(),
      subtree_errors: integer().nullable().hidden().added(),
      subtree_input: integer().nullable().hidden().added(),
      subtree_output: integer().nullable().hidden().added(),
      reported_input: integer("as the span states it, counted or not").nullable().hidden().added(),
      reported_output: integer().nullable().hidden().added(),
      reported_cost: boolean("whether it states a cost").defaulted().hidden().added(),
      usage_counted: boolean("whether its usage stands on it, and not on its descendants").defaulted().hidden().added(),
      usage_covered: integer("bits for the sorts of usage that its descendants state").defaulted().hidden().added(),
      cycle_cut: boolean("whether totals ignore its parent, to break a cycle").defaulted().hidden().added(),
    },
  },
  span_payloads: {
    ...telemetry,
    origin: "spangate",
    hidden: true,
    note: "The large values of each span, kept apart so that scans of spans stay small.",
    columns: {
      span_rowid: integer(),
      input: text().nullable(),
      output: text().nullable(),
      events: json<JsonObject[]>(),
      links: json<JsonObject[]>(),
      otel_kind: text().defaulted(),
      scope: json<JsonObject>().defaulted(),
      resource: json<JsonObject>(),
      attributes: json<JsonObject>(),
    },
  },
  traces: {
    ...telemetry,
    note: "One request from end to end: a tree of spans.",
    parent: { table: "projects", copies: { id: "project_rowid", name: "project" } },
    inProjects: (names, sql) => `t.project_rowid in ${projectIds(names, sql)}`,
    columns: {
      id: id(),
      project_rowid: integer("projects.id"),
      trace_id: text("hex"),
      start_time: time(),
      end_time: time(),
      project_session_rowid: integer("project_sessions.id").nullable(),
      project_rank: text("the rank of the span that gave the trace its project").nullable().hidden().added(),
      session_rank: text("the rank of the span that gave the trace its session").nullable().hidden().added(),
      open_to: json<readonly string[]>("the projects that all of its senders could write; null for any")
        .nullable()
        .hidden()
        .added(),
      latency_ms: real().computed(latency).added(),
      project: text("the project's name")
        .computed((sql) => `(select p.name from ${sql.table("projects")} p where p.id = t.project_rowid)`)
        .added(),
    },
  },
  projects: {
    ...telemetry,
    note: "The traces of one application.",
    inProjects: (names) => `t.name in ${names}`,
    columns: {
      id: id(),
      name: text(),
      description: text().nullable(),
      gradient_start_color: text().defaulted(),
      gradient_end_color: text().defaulted(),
      created_at: now(),
      updated_at: now(),
      trace_retention_policy_id: integer().nullable(),
    },
  },
  span_annotations: {
    ...telemetry,
    note: "A label or score on a span.",
    parent: { table: "spans", copies: { id: "span_rowid", project: "project" } },
    inProjects: ofProject(traceOfSpan),
    columns: {
      id: id(),
      span_rowid: integer("spans.id"),
      ...annotation,
      project: text("the project's name").added(projectOf(traceOfSpan)),
    },
  },
  trace_annotations: {
    ...telemetry,
    note: "A label or score on a whole trace.",
    parent: { table: "traces", copies: { id: "trace_rowid", project: "project" } },
    inProjects: ofProject(ownTrace),
    columns: {
      id: id(),
      trace_rowid: integer("traces.id"),
      ...annotation,
      project: text("the project's name").added(projectOf(ownTrace)),
    },
  },
  project_sessions: {
    ...telemetry,
    note: "A conversation: the traces that share a session id.",
    inProjects: (names, sql) => `t.project_id in ${projectIds(names, sql)}`,
    columns: { id: id(), session_id: text(), project_id: integer("projects.id"), start_time: time(), end_time: time() },
  },
  span_costs: {
    ...telemetry,
    note: "Tokens and US dollars of one model call.",
    inProjects: (names, sql) => `t.trace_rowid in ${traceIds(names, sql)}`,
    columns: {
      id: id(),
      span_rowid: integer("spans.id"),
      trace_rowid: integer("traces.id"),
      model_id: integer("generative_models.id").nullable(),
      span_start_time: time(),
      total_cost: real().nullable(),
      total_tokens: real().nullable(),
      prompt_cost: real().nullable(),
      prompt_tokens: real().nullable(),
      completion_cost: real().nullable(),
      completion_tokens: real().nullable(),
    },
  },
  span_cost_details: {
    ...telemetry,
    note: "A call's cost by type of token.",
    inProjects: (names, sql) =>
      `t.span_cost_id in (select c.id from ${sql.table("span_costs")} c where c.trace_rowid in ${traceIds(names, sql)})`,
    columns: {
      id: id(),
      span_cost_id: integer("span_costs.id"),
      token_type: text("input, output, cache_read, cache_write, …"),
      is_prompt: boolean(),
      cost: real().nullable(),
      tokens: real().nullable(),
      cost_per_token: real().nullable(),
    },
  },
  generative_models: {
    ...telemetry,
    note: "The models that costs refer to.",
    columns: {
      id: id(),
      name: text(),
      provider: text(),
      name_pattern: text(),
      is_built_in: boolean(),
      start_time: time().nullable(),
      created_at: now(),
      updated_at: now(),
      deleted_at: time().nullable(),
    },
  },
} satisfies Tables;
