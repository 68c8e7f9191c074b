import { extent, nice, pairs, ticks } from "d3-array";
import { utcTicks } from "d3-time";
import { moment } from "../format.ts";
import type { Html } from "../layout.tsx";
import { along, type Tone } from "./blocks.tsx";

export interface Point {
  readonly at: number;
  /** Null breaks a line. */
  readonly value: number | null;
}

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  readonly points: readonly Point[];
}

export interface TimeChartProps {
  readonly title: string;
  readonly note?: string;
  readonly series: readonly Series[];
  readonly from: number;
  readonly to: number;
  /** How long the period is that starts at each point. Without it a point is an instant. */
  readonly stepMs?: number;
  readonly bars?: boolean;
  /** Whether the values are counts, which have no ticks between whole numbers. */
  readonly whole?: boolean;
  format(value: number): string;
}

function tickLabel(tick: Date, all: readonly Date[]): string {
  const iso = tick.toISOString();
  if (all.some((other) => other.getUTCSeconds() > 0)) return iso.slice(11, 19);
  if (iso.slice(11, 16) !== "00:00") return iso.slice(11, 16);
  const monthly = all.length > 1 && all.every((other) => other.toISOString().includes("-01T00:00"));
  return tick.toLocaleDateString("en-US", { timeZone: "UTC", month: "short", [monthly ? "year" : "day"]: "numeric" });
}

/** Every place is a percentage, so the chart fits any width while its text keeps its size. The axis always holds zero. */
export function TimeChart({ title, note, series, from, to, stepMs = 0, bars, whole, format }: TimeChartProps): Html {
  const values = series.flatMap(({ points }) => points.flatMap(({ value }) => value ?? []));
  const [least = 0, most = 0] = extent([0, ...values]);
  const [bottom, top] = nice(least, least === most ? 1 : most, 4);
  const x = (time: number): string => along((time - from) / (to - from));
  const y = (value: number): string => along((top - value) / (top - bottom));
  const times = utcTicks(new Date(from), new Date(to), 5);

  const marks = ({ name, points }: Series): Html[] =>
    points.flatMap(({ at, value }) => {
      if (value === null) return [];
      const tip = <title>{`${moment(at, "minute")}, ${name}: ${format(value)}`}</title>;
      if (!bars)
        return (
          <circle cx={x(at + stepMs / 2)} cy={y(value)} r="2.25">
            {tip}
          </circle>
        );
      const height = along(Math.abs(value) / (top - bottom));
      return (
        <rect
          x={x(at + stepMs * 0.12)}
          width={x(from + stepMs * 0.76)}
          y={y(Math.max(value, 0))}
          height={height}
          rx="1.5"
        >
          {tip}
        </rect>
      );
    });
  const lines = ({ points }: Series): Html[] =>
    pairs(points).flatMap(([a, b]) =>
      a.value === null || b.value === null ? (
        []
      ) : (
        <line x1={x(a.at + stepMs / 2)} y1={y(a.value)} x2={x(b.at + stepMs / 2)} y2={y(b.value)} />
      ),
    );

  return (
    <figure class="card chart">
      <figcaption class="row spread">
        <span>
          <strong>{title}</strong> <span class="muted">{note}</span>
        </span>
        {series.length > 1 && (
          <span class="row">
            {series.map(({ name, tone }) => (
              <span class={`key ${tone}`}>{name}</span>
            ))}
          </span>
        )}
      </figcaption>
      <svg role="img" aria-label={`${title} over time, from ${format(least)} to ${format(most)}`}>
        <g class="axis">
          {ticks(bottom, top, 4)
            .filter((tick) => !whole || Number.isInteger(tick))
            .map((tick) => (
              <>
                <line x2="100%" y1={y(tick)} y2={y(tick)} />
                <text x="-8" y={y(tick)} dy="0.35em" text-anchor="end">
                  {tick === 0 ? "0" : format(tick)}
                </text>
              </>
            ))}
          {times.map((tick) => (
            <text x={x(tick.getTime())} y="100%" dy="1.6em" text-anchor="middle">
              {tickLabel(tick, times)}
            </text>
          ))}
        </g>
        {series.map((one) => (
          <g class={`series ${one.tone}`}>
            {!bars && lines(one)}
            {marks(one)}
          </g>
        ))}
      </svg>
    </figure>
  );
}
