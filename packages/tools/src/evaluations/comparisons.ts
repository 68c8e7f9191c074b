import { defineTool, ToolError } from "@spangate/core";
import { paramsSchema } from "@spangate/models";
import { z } from "zod";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import {
  limitInput,
  longText,
  modelRefs,
  modelsInput,
  type Pending,
  pendingOutput,
  scoringInputs,
  storeIdInput,
} from "./inputs.ts";
import { findRubric } from "./rubrics.ts";
import { type RunKind, submitPlan } from "./run-plan.ts";
import { listRuns, readRun, runOutput, summaryOutput } from "./run-records.ts";
import { findSystemPrompt } from "./stored-prompts.ts";

const runInput = z.strictObject({
  prompt: longText,
  models: modelsInput,
  system_prompt_id: storedName.optional().describe("A stored prompt's name or id, or a version's id"),
  store_id: storeIdInput,
  params: paramsSchema.optional(),
  ...scoringInputs,
});

async function submit(kind: RunKind, input: z.output<typeof runInput>, context: EvaluationContext): Promise<Pending> {
  const { prompt, models, params, system_prompt_id, expected_output, rubric_id, store_id } = input;
  const createdAt = new Date().toISOString();
  const system = system_prompt_id ? await findSystemPrompt(context.store, system_prompt_id) : undefined;
  const answerers = modelRefs(models);
  const rubric = await findRubric(context.store.state, rubric_id, answerers);
  const scoring = { expected: expected_output, rubric };
  return submitPlan(
    { kind, prompt, models, answerers, params, system, scoring, rubricId: rubric_id, storeId: store_id, createdAt },
    context,
  );
}

const listInput = z.strictObject({ limit: limitInput(20, 1000) });

const runComparison = defineTool({
  name: "runComparison",
  summary: "Send one prompt to several LLMs in parallel. Gives a job for pollJob.",
  effect: "spend",
  input: runInput,
  output: pendingOutput,
  run: (input, context: EvaluationContext) => submit("comparison", input, context),
});

const getComparison = defineTool({
  name: "getComparison",
  summary: "Get a finished comparison: each model's response, cost, latency and score.",
  effect: "read",
  input: z.strictObject({ comparison_id: storedName }),
  output: runOutput.extend({ comparison_id: z.string() }),
  run: ({ comparison_id }, { store }: EvaluationContext) => readRun(store.state, "comparison", comparison_id),
});

const listComparisons = defineTool({
  name: "listComparisons",
  summary: "List finished comparisons of models, newest first, without the responses.",
  effect: "read",
  input: listInput,
  output: z.array(summaryOutput.extend({ comparison_id: z.string() })),
  run: (input, { store }: EvaluationContext) => listRuns(store.state, "comparison", input),
});

const runEvaluation = defineTool({
  name: "runEvaluation",
  summary: "Score several LLMs' answers to a prompt against expected_output or a rubric. Gives a job for pollJob.",
  effect: "spend",
  input: runInput,
  output: pendingOutput,
  async run(input, context: EvaluationContext) {
    if (!input.expected_output && !input.rubric_id) {
      throw new ToolError(
        "invalid_input",
        "runEvaluation needs expected_output or rubric_id to score against.",
        "createRubric makes a rubric, and runComparison needs neither.",
      );
    }
    return submit("evaluation", input, context);
  },
});

const getEvaluation = defineTool({
  name: "getEvaluation",
  summary: "Get a finished evaluation: each model's response, score, cost and latency.",
  effect: "read",
  input: z.strictObject({ evaluation_id: storedName }),
  output: runOutput.extend({ evaluation_id: z.string() }),
  run: ({ evaluation_id }, { store }: EvaluationContext) => readRun(store.state, "evaluation", evaluation_id),
});

const listEvaluations = defineTool({
  name: "listEvaluations",
  summary: "List finished evaluations with their scores, newest first, without the responses.",
  effect: "read",
  input: listInput,
  output: z.array(summaryOutput.extend({ evaluation_id: z.string() })),
  run: (input, { store }: EvaluationContext) => listRuns(store.state, "evaluation", input),
});

export const comparisonTools = [
  runComparison,
  getComparison,
  listComparisons,
  runEvaluation,
  getEvaluation,
  listEvaluations,
];
