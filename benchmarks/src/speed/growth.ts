import { type Comparison, counted } from "./findings.ts";

type Pair = Readonly<Record<"small" | "large", number>>;

/** Room for deeper indexes and colder caches in what still counts as linear. */
const LINEAR_SLACK = 1.5;

/** The same work at two sizes. */
export function growthOf(work: string, things: string, sizes: Pair, times: Pair, mustBeLinear = false): Comparison {
  return {
    work: `${work} ${counted(sizes.large)} ${things}`,
    ours: times.large,
    beside: `${counted(sizes.small)} ${things}`,
    theirs: times.small,
    unit: "ms",
    measure: "share",
    atMost: mustBeLinear ? (LINEAR_SLACK * sizes.large) / sizes.small : undefined,
  };
}
