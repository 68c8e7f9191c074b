import { defineTool, ToolError } from "@spangate/core";
import { type ModelRef, parseModelRef, type Scoring, type StateDb } from "@spangate/models";
import { time } from "@spangate/store";
import { z } from "zod";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import { limitInput, longText } from "./inputs.ts";

const rubricOutput = z.object({
  rubric_id: z.string(),
  name: z.string(),
  criteria: z.string(),
  judge_model: z.string().nullable(),
  created_at: z.string(),
});

const columns = ["id as rubric_id", "name", "criteria", "judge_model", "created_at"] as const;

/** One judge scores every answer of a run, so that the scores compare. */
export async function findRubric(
  db: StateDb,
  id: string | undefined,
  [fallbackJudge]: readonly ModelRef[],
): Promise<Scoring["rubric"]> {
  if (id === undefined) return undefined;
  const rubric = await db.selectFrom("rubrics").selectAll().where("id", "=", id).executeTakeFirst();
  if (!rubric) throw new ToolError("not_found", `No rubric has the id ${id}.`, "listRubrics() shows them.");
  const judge = rubric.judge_model ? parseModelRef(rubric.judge_model) : fallbackJudge;
  return judge && { criteria: rubric.criteria, judge };
}

const createRubric = defineTool({
  name: "createRubric",
  summary: "Save criteria by which a judge model scores answers from 0 to 100.",
  effect: "write",
  input: z.strictObject({
    name: storedName,
    criteria: z
      .union([longText, z.array(longText).min(1).max(100)])
      .describe("What a good answer does, in plain words"),
    judge_model: storedName.optional().describe("provider:model; by default the first model of each run"),
  }),
  output: rubricOutput,
  async run({ name, criteria, judge_model }, { store, models }: EvaluationContext) {
    if (judge_model) await models.find(parseModelRef(judge_model));
    return store.state
      .insertInto("rubrics")
      .values({
        id: crypto.randomUUID(),
        name,
        criteria: typeof criteria === "string" ? criteria : criteria.map((line) => `- ${line}`).join("\n"),
        judge_model,
        created_at: time(),
      })
      .returning(columns)
      .executeTakeFirstOrThrow();
  },
});

const listRubrics = defineTool({
  name: "listRubrics",
  summary: "List the saved rubrics, newest first.",
  effect: "read",
  input: z.strictObject({ limit: limitInput(100, 1000) }),
  output: z.array(rubricOutput),
  run: ({ limit }, { store }: EvaluationContext) =>
    store.state.selectFrom("rubrics").select(columns).orderBy("created_at", "desc").limit(limit).execute(),
});

export const rubricTools = [createRubric, listRubrics];
