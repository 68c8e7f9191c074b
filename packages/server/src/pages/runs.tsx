import { ToolError } from "@spangate/core";
import { bytes, count, duration, link, moment, percent } from "./format.ts";
import type { Html } from "./layout.tsx";
import { Badge, Bar, Choices, Code, Empty, Failure, Heading, Pager, Pairs, Part, type Tone } from "./parts/blocks.tsx";
import { Table } from "./parts/table.tsx";
import { listRuns, type RunRow, readRun } from "./run-history.ts";
import type { Page } from "./visit.ts";

const RUNS_A_PAGE = 50;
const CALLS_A_PAGE = 200;

const tones: Record<string, Tone> = { ok: "good", done: "good", error: "bad", failed: "bad", unknown: "warn" };

function Outcome({ outcome, error_code }: { outcome: string; error_code: string | null }): Html {
  return <Badge tone={tones[outcome]}>{(error_code ?? outcome).replaceAll("_", " ")}</Badge>;
}

export const runsPage: Page = async ({ app, caller, query: { before, outcome } }) => {
  await app.audit.flush();
  const failed = outcome === "error";
  const found = await listRuns(app.store, caller, { before, failed, limit: RUNS_A_PAGE + 1 });
  const runs = found.slice(0, RUNS_A_PAGE);
  const filters = [
    { label: "All", href: "/runs" },
    { label: "Failed", href: "/runs?outcome=error" },
  ];
  const body = (
    <>
      <Heading
        title="Runs"
        about="Each program that has ended, with what it fetched and how much of that its caller was shown."
      >
        <Choices label="Outcome" links={filters} current={failed ? "Failed" : "All"} />
      </Heading>
      {runs.length === 0 ? (
        <Empty title={failed ? "No run has failed" : "No runs yet"}>
          <a href="/">Connect an agent</a> and ask it about your traces, or run a program in the{" "}
          <a href="/playground">playground</a>.
        </Empty>
      ) : (
        <Table
          rows={runs}
          columns={[
            { title: "Started (UTC)", look: "muted", cell: (run) => moment(run.start_time) },
            {
              title: "Program",
              look: "fill",
              cell: (run) => (
                <a href={`/runs/${run.id}`}>
                  <code>{run.code.trim() || "(empty)"}</code>
                </a>
              ),
            },
            { title: "Outcome", cell: Outcome },
            {
              title: "Caller",
              cell: (run) => (
                <>
                  {run.caller} <span class="muted">{run.via}</span>
                </>
              ),
            },
            { title: "Calls", look: "number", cell: (run) => count(run.call_count) },
            { title: "Time", look: "number", cell: (run) => duration(run.latency_ms) },
            { title: "Fetched", look: "number", cell: (run) => bytes(run.bytes_fetched) },
            { title: "Shown", look: "number", cell: (run) => bytes(run.bytes_shown) },
          ]}
        />
      )}
      <Pager
        first={before && link("/runs", { outcome })}
        next={found.length > runs.length && link("/runs", { outcome, before: runs.at(-1)?.id })}
      />
    </>
  );
  return { title: "Runs", body };
};

function Savings({ bytes_fetched: fetched, bytes_shown: shown }: RunRow): Html {
  const most = Math.max(fetched, shown ?? 0, 1);
  return (
    <div class="card savings">
      <span>Fetched by its calls</span>
      <strong class="number">{bytes(fetched)}</strong>
      <Bar share={fetched / most} tone="plain" />
      <span>Shown to the caller</span>
      <strong class="number">{bytes(shown)}</strong>
      <Bar share={(shown ?? 0) / most} />
      {shown !== null && shown < fetched && (
        <p class="muted">The caller was shown {percent(shown / fetched)} of what the program read.</p>
      )}
    </div>
  );
}

export const runPage: Page = async ({ app, caller, c, query }) => {
  await app.audit.flush();
  const from = /^\d{1,9}$/.test(query.from ?? "") ? Number(query.from) : 0;
  const run = await readRun(app.store, caller, c.req.param("id") ?? "", { from, limit: CALLS_A_PAGE + 1 });
  if (!run)
    throw new ToolError(
      "not_found",
      "No run of yours has that id.",
      "A run is listed once it has ended, and the oldest are removed in time.",
    );
  const next = run.calls[CALLS_A_PAGE];
  const path = `/runs/${run.id}`;
  const body = (
    <>
      <Heading
        title={`Run at ${moment(run.start_time)} UTC`}
        about={<code>{run.id}</code>}
        back={{ label: "Runs", href: "/runs" }}
      />
      <Pairs
        look="figures card"
        of={{
          Outcome: <Outcome {...run} />,
          Caller: run.caller,
          Through: run.via,
          Time: duration(run.latency_ms),
          Calls: count(run.call_count),
        }}
      />
      {run.error_message !== null && <Failure error={{ message: run.error_message }} />}
      <Savings {...run} />
      <Part title="Program">
        <div class="card flush">
          <Code text={run.code} />
        </div>
      </Part>
      <Part title="Calls">
        {run.calls.length === 0 ? (
          <p class="card muted">The program called no tool.</p>
        ) : (
          <Table
            rows={run.calls.slice(0, CALLS_A_PAGE)}
            columns={[
              { title: "#", look: "muted", cell: (call) => count(call.position + 1) },
              { title: "Tool", cell: (call) => <code>{call.tool}</code> },
              { title: "Start of its input", look: "wrap", cell: (call) => <code class="muted">{call.input}</code> },
              { title: "Effect", cell: (call) => call.effect },
              { title: "Outcome", cell: Outcome },
              { title: "Time", look: "number", cell: (call) => duration(call.latency_ms) },
              { title: "Fetched", look: "number", cell: (call) => bytes(call.bytes_fetched) },
            ]}
          />
        )}
        {run.call_count > 1000 && (
          <p class="muted">After the first 1,000 calls, only those that could change something are recorded.</p>
        )}
        <Pager first={from > 0 && path} next={next && link(path, { from: next.position })} />
      </Part>
    </>
  );
  return { title: "Run", body };
};
