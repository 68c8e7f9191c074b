import { ToolError } from "@spangate/core";
import { sum } from "d3-array";
import { count, cut, dollars, duration, link, moment } from "../format.ts";
import { Heading, Pager, Pairs } from "../parts/blocks.tsx";
import type { Page } from "../visit.ts";
import { type FullSpan, type Span, tokensOf } from "./span.ts";
import { SpanDetail } from "./span-detail.tsx";
import { extentOf, Waterfall } from "./waterfall.tsx";

const SPANS_A_PAGE = 500;

const knownSum = (values: readonly (number | null)[]): number | null =>
  values.some((value) => value !== null) ? sum(values) : null;

export const tracePage: Page = async ({ app, c, call, query: { project, id, cursor, span: asked } }) => {
  if (id === undefined) return c.redirect("/projects");
  const ofTrace = { project_identifier: project, trace_ids: [id] };
  const { spans, nextCursor } = await call<{ spans: Span[]; nextCursor: string | null }>("getSpans", {
    ...ofTrace,
    order: "asc",
    include_payloads: false,
    limit: SPANS_A_PAGE,
    cursor,
  });
  const root = spans.find((span) => span.parent_id === null) ?? spans[0];
  if (!root) throw new ToolError("not_found", `No trace has the id "${id}".`, "Find one on its project's page.");
  const {
    spans: [chosen],
  } = await call<{ spans: FullSpan[] }>("getSpans", {
    ...ofTrace,
    span_ids: [asked ?? root.span_id],
    include_annotations: true,
    limit: 1,
  });
  if (!chosen) throw new ToolError("not_found", `The trace has no span "${asked}".`);

  const title = cut(root.name, 200) || "Trace";
  const here = (more: { cursor?: string; span?: string }): string =>
    link("/trace", { project: root.project, id, ...more });
  const usage = !app.store.attached && {
    Tokens: count(knownSum(spans.map(tokensOf))),
    Cost: dollars(knownSum(spans.map((span) => span.cost_usd))),
  };
  const body = (
    <>
      <Heading
        title={title}
        back={{ label: root.project, href: link("/project", { name: root.project }) }}
        about={
          <>
            {moment(root.start_time)} UTC · trace <code>{id}</code>
            {root.session_id && (
              <>
                {" "}
                · session <code>{cut(root.session_id, 200)}</code>
              </>
            )}
          </>
        }
      />
      {(cursor ?? nextCursor) && (
        <p class="notice">
          This trace is shown {SPANS_A_PAGE} spans at a time, in order of start. The figures and the time scale are
          those of this page.
        </p>
      )}
      <Pairs
        look="figures card"
        of={{
          Latency: duration(extentOf(spans).length),
          Spans: count(spans.length),
          "Failed spans": count(spans.filter((span) => span.status_code === "ERROR").length),
          ...usage,
        }}
      />
      <div class="trace columns">
        <div class="stack">
          <Waterfall
            spans={spans}
            chosen={chosen.span_id}
            focus={asked !== undefined}
            hrefOf={(span) => here({ cursor, span: span.span_id })}
          />
          <Pager first={cursor && here({})} next={nextCursor && here({ cursor: nextCursor })} />
        </div>
        <SpanDetail span={chosen} />
      </div>
    </>
  );
  return { title, body };
};
