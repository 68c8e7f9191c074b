import { publicError } from "@spangate/core";
import { count, duration, fineDollars, link, moment, plural } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Badge, Choices, Empty, Failure, Heading, Pager, Part } from "../parts/blocks.tsx";
import { Table } from "../parts/table.tsx";
import { tokensOf, type Usage } from "../trace/span.ts";
import type { Page, Visit } from "../visit.ts";
import { readActivity } from "./activity.ts";
import type { Project } from "./list.tsx";
import { Overview } from "./overview.tsx";
import { chosenPeriod, iso, type Period, ranges } from "./period.ts";

interface Trace extends Usage {
  readonly trace_id: string;
  readonly name?: string;
  readonly input?: string | null;
  readonly start_time: string;
  readonly latency_ms: number;
  readonly span_count: number;
  readonly error_count: number;
}

const listings = new Map<string, object>([
  ["Newest", {}],
  ["Slowest", { sort: "latency_ms" }],
  ["Failed", { has_error: true }],
]);

function PeriodPicker({ name, period }: { name: string; period: Period }): Html {
  const links = [...ranges.keys()].map((range) => ({ label: range, href: link("/project", { name, range }) }));
  return (
    <form class="period row" action="/project">
      <Choices label="Range, up to the latest trace" links={links} current={period.range} />
      <input type="hidden" name="name" value={name} />
      <input type="datetime-local" name="from" aria-label="From (UTC)" value={iso(period.from).slice(0, 16)} />
      <span class="muted">to</span>
      <input type="datetime-local" name="to" aria-label="To (UTC)" value={iso(period.to).slice(0, 16)} />
      <button type="submit">Show</button>
    </form>
  );
}

async function traceList({ app, call, query }: Visit, name: string, period: Period): Promise<Html> {
  const { range, from, to, cursor, list = "Newest" } = query;
  const { traces, nextCursor } = await call<{ traces: Trace[]; nextCursor: string | null }>("listTraces", {
    project_identifier: name,
    since: iso(period.from),
    until: iso(period.to),
    include_payloads: true,
    limit: 25,
    cursor,
    ...listings.get(list),
  });
  const here = (changes: { list: string; cursor?: string }): string =>
    `${link("/project", { name, range, from, to, ...changes })}#traces`;
  const links = [...listings.keys()].map((label) => ({ label, href: here({ list: label }) }));
  const priced = !app.store.attached;
  return (
    <div id="traces">
      <Part title="Traces" beside={<Choices label="Traces to list" links={links} current={list} />}>
        {traces.length === 0 ? (
          <p class="card muted">No {list === "Failed" && "failed "}trace started in this period. Try a longer one.</p>
        ) : (
          <Table
            rows={traces}
            columns={[
              { title: "Started (UTC)", look: "muted", cell: (trace) => moment(trace.start_time) },
              {
                title: "Trace",
                look: "fill",
                cell: ({ trace_id, name: root, input }) => (
                  <>
                    <a href={link("/trace", { project: name, id: trace_id })}>{root?.slice(0, 200) || trace_id}</a>{" "}
                    <span class="muted">{input?.slice(0, 200)}</span>
                  </>
                ),
              },
              {
                title: "Failed spans",
                look: "number",
                cell: ({ error_count }) => error_count > 0 && <Badge tone="bad">{count(error_count)}</Badge>,
              },
              { title: "Spans", look: "number", cell: (trace) => count(trace.span_count) },
              { title: "Latency", look: "number", cell: (trace) => duration(trace.latency_ms) },
              priced && { title: "Tokens", look: "number", cell: (trace) => count(tokensOf(trace)) },
              priced && { title: "Cost", look: "number", cell: (trace) => fineDollars(trace.cost_usd) },
            ]}
          />
        )}
        <Pager first={cursor && here({ list })} next={nextCursor && here({ list, cursor: nextCursor })} />
      </Part>
    </div>
  );
}

export const projectPage: Page = async (visit) => {
  const { app, c, call, query } = visit;
  if (query.name === undefined) return c.redirect("/projects");
  const { name, trace_count, first_trace_at, last_trace_at } = await call<Project>("getProject", {
    project_identifier: query.name,
  });
  const back = { label: "Projects", href: "/projects" };
  if (!first_trace_at || !last_trace_at) {
    const body = (
      <>
        <Heading title={name} back={back} />
        <Empty title="No traces yet">
          Send some to <code>{c.get("origin")}/v1/traces</code>, with this name in the <code>x-project-name</code>{" "}
          header.
        </Empty>
      </>
    );
    return { title: name, body };
  }
  const period = chosenPeriod(query, first_trace_at, last_trace_at);
  const [overview, traces] = await Promise.all([
    // The charts need SQL, which a server may refuse. The list does not.
    readActivity(visit, name, period).then(
      (activity) => <Overview activity={activity} period={period} attached={app.store.attached} />,
      (thrown) => (
        <Failure error={{ message: "The charts cannot be drawn.", hint: publicError(thrown, app.log).message }} />
      ),
    ),
    traceList(visit, name, period),
  ]);
  const body = (
    <>
      <Heading
        title={name}
        back={back}
        about={`${plural(trace_count, "trace")}, the latest at ${moment(last_trace_at, "minute")}. Times are UTC.`}
      >
        <PeriodPicker name={name} period={period} />
      </Heading>
      {overview}
      {traces}
    </>
  );
  return { title: name, body };
};
