import { defineTool, ToolError } from "@spangate/core";
import { json } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import type { Db } from "../records/db.ts";
import { newestFirst, pagingInput } from "../records/paging.ts";
import { storedName, storedText } from "../records/storable.ts";
import { direction, type Scoring } from "./compare.ts";

const ID_TYPES = {
  CATEGORICAL: "CategoricalAnnotationConfig",
  CONTINUOUS: "ContinuousAnnotationConfig",
  FREEFORM: "FreeformAnnotationConfig",
};

const configFields = z.strictObject({
  name: storedName,
  type: z.enum(["CATEGORICAL", "CONTINUOUS", "FREEFORM"]),
  description: storedText.nullish(),
  optimization_direction: direction.optional().describe("Default: MAXIMIZE"),
  values: z
    .array(z.strictObject({ label: storedName, score: z.number().nullish() }))
    .min(1)
    .optional()
    .describe("For CATEGORICAL"),
  lower_bound: z.number().nullish().describe("For CONTINUOUS"),
  upper_bound: z.number().nullish(),
});
type Config = z.output<typeof configFields>;

const newConfig = configFields.superRefine(({ type, values, lower_bound, upper_bound }, context) => {
  const refuse = (field: string, message: string): void => context.addIssue({ code: "custom", path: [field], message });
  if ((type === "CATEGORICAL") !== (values !== undefined)) refuse("values", "CATEGORICAL needs it, and only that type");
  if (values && new Set(values.map(({ label }) => label)).size < values.length) refuse("values", "A label is repeated");
  for (const [field, bound] of Object.entries({ lower_bound, upper_bound })) {
    if (bound != null && type !== "CONTINUOUS") refuse(field, "Only CONTINUOUS takes it");
  }
  if (lower_bound != null && upper_bound != null && lower_bound >= upper_bound) {
    refuse("lower_bound", "It must be below upper_bound");
  }
});

const shownConfig = configFields.extend({ id: z.string() });

function showConfig(row: { id: number; name: string; config: unknown }): z.output<typeof shownConfig> {
  const config = row.config as Config;
  return { ...config, id: globalId(ID_TYPES[config.type], row.id), name: row.name };
}

/** How the configs rank annotations. Higher is better for a name that has none. */
export async function scoringFromConfigs(db: Db, lowerIsBetter: readonly string[]): Promise<Scoring> {
  const rows = await db.selectFrom("annotation_configs").selectAll().execute();
  const configs = new Map(rows.map((row) => [row.name, showConfig(row)]));
  return {
    direction: (name) =>
      lowerIsBetter.includes(name) ? "MINIMIZE" : (configs.get(name)?.optimization_direction ?? "MAXIMIZE"),
    scoreOfLabel: (name, label) =>
      configs.get(name)?.values?.find((value) => value.label === label)?.score ?? undefined,
  };
}

const listAnnotationConfigs = defineTool({
  name: "listAnnotationConfigs",
  summary: "List the annotation configs: the labels or range of each annotation, and which way is better.",
  effect: "read",
  input: z.strictObject(pagingInput(500)),
  output: z.array(shownConfig),
  async run(paging, { store }: ToolContext) {
    const query = store.db.selectFrom("annotation_configs").selectAll();
    return (await newestFirst(query, paging, ...Object.values(ID_TYPES))).map(showConfig);
  },
});

const createAnnotationConfig = defineTool({
  name: "createAnnotationConfig",
  summary: "Describe an annotation: its labels or range, and which way is better. compareExperiments follows it.",
  effect: "write",
  input: newConfig,
  output: shownConfig,
  async run({ name, ...fields }, { store }: ToolContext) {
    const config = { description: null, optimization_direction: "MAXIMIZE", ...fields };
    const row = await store
      .writable()
      .insertInto("annotation_configs")
      .values({ name, config: json(config) })
      .onConflict((conflict) => conflict.column("name").doNothing())
      .returningAll()
      .executeTakeFirst();
    if (row) return showConfig(row);
    throw new ToolError("conflict", `name: a config is already named "${name}".`, "See it with listAnnotationConfigs.");
  },
});

export const annotationConfigTools = [listAnnotationConfigs, createAnnotationConfig];
