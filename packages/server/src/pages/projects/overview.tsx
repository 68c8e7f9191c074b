import { compact, count, dollars, duration, fineDollars, moment, plural, seconds } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Pairs, type Tone } from "../parts/blocks.tsx";
import { Table } from "../parts/table.tsx";
import { type Series, TimeChart } from "../parts/time-chart.tsx";
import type { Activity, Measures } from "./activity.ts";
import type { Period } from "./period.ts";

export function Overview({
  activity: { total, steps },
  period,
  attached,
}: {
  activity: Activity;
  period: Period;
  attached: boolean;
}): Html {
  const series = (name: string, measure: keyof Measures, tone: Tone): Series => ({
    name,
    tone,
    points: steps.map((step) => ({ at: step.at, value: step[measure] })),
  });
  const each = `per ${duration(period.stepMs)}`;
  const unpriced = total.unpriced > 0 ? `, without ${plural(total.unpriced, "call")} of unknown price` : "";
  const unavailable = attached && <span class="muted">Unavailable</span>;
  return (
    <>
      <Pairs
        look="figures card"
        of={{
          Traces: count(total.traces),
          "Median latency": duration(total.p50),
          "95th percentile": duration(total.p95),
          "Failed spans": count(total.errors),
          Tokens: unavailable || compact(total.tokens),
          [unpriced ? "Cost, where priced" : "Cost"]: unavailable || dollars(total.cost),
        }}
      />
      <div class="columns">
        <TimeChart
          {...period}
          title="Traces"
          note={each}
          series={[series("traces", "traces", "accent")]}
          format={count}
          bars
          whole
        />
        <TimeChart
          {...period}
          title="Latency"
          note="of whole traces"
          series={[series("95th percentile", "p95", "warn"), series("median", "p50", "accent")]}
          format={seconds}
        />
        <TimeChart
          {...period}
          title="Failed spans"
          note={each}
          series={[series("failed spans", "errors", "bad")]}
          format={count}
          bars
          whole
        />
        {total.cost === null ? (
          <div class="card stack">
            <strong>Cost</strong>
            <p class="muted">
              {attached ? (
                <>
                  An attached Phoenix database gives no tokens or cost. Copy it with <code>spangate import</code> to see
                  them.
                </>
              ) : (
                <>
                  No span in this period has a known cost. Prices for your own models go under <code>prices</code> in
                  the config.
                </>
              )}
            </p>
          </div>
        ) : (
          <TimeChart
            {...period}
            title="Cost"
            note={each + unpriced}
            series={[series("cost", "cost", "teal")]}
            format={dollars}
            bars
          />
        )}
      </div>
      <details>
        <summary>The charts as a table</summary>
        <Table
          rows={steps}
          columns={[
            { title: "From (UTC)", cell: (step) => moment(step.at, "minute") },
            { title: "Traces", look: "number", cell: (step) => count(step.traces) },
            { title: "Median", look: "number", cell: (step) => duration(step.p50) },
            { title: "95th percentile", look: "number", cell: (step) => duration(step.p95) },
            { title: "Failed spans", look: "number", cell: (step) => count(step.errors) },
            !attached && { title: "Tokens", look: "number", cell: (step) => count(step.tokens) },
            !attached && { title: "Cost", look: "number", cell: (step) => fineDollars(step.cost) },
          ]}
        />
      </details>
    </>
  );
}
