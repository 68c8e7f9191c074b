import { defineTool, ToolError } from "@spangate/core";
import { formatModelRef, MODEL_CALLS_PROJECT, paramsSchema } from "@spangate/models";
import { z } from "zod";
import { findDataset, findDatasetVersion } from "../datasets/find.ts";
import { readExamples } from "../datasets/read.ts";
import { findSplits } from "../datasets/splits.ts";
import { createExperiment, newExperiment } from "../experiments/write.ts";
import { globalId } from "../global-id.ts";
import { findPromptVersion } from "../prompts/find.ts";
import { identifier } from "../records/identify.ts";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import { type ExperimentPlan, expectedText } from "./experiment-job.ts";
import { modelRefs, modelsInput, pendingOutput, scoringInputs } from "./inputs.ts";
import { findRubric } from "./rubrics.ts";
import { renderText, settingsOf } from "./stored-prompts.ts";

const MOST_RUNS = 100_000;

const experimentInput = newExperiment.omit({ project_name: true }).extend({
  prompt_identifier: identifier
    .optional()
    .describe("This or prompt_version_id; its latest version unless tag is given"),
  prompt_version_id: identifier.optional(),
  tag: storedName.optional(),
  models: modelsInput.optional().describe("Provider to model id or ids; default: the prompt's model"),
  params: paramsSchema.optional().describe("Override the prompt's"),
  expected_key: storedName.optional().describe("The field of each example's output to score against"),
  rubric_id: scoringInputs.rubric_id,
});

export const runExperiment = defineTool({
  name: "runExperiment",
  summary:
    "Run a stored prompt over a dataset and score the answers, as one experiment a model. Gives a job for pollJob.",
  effect: "spend",
  input: experimentInput,
  output: pendingOutput.extend({ experiment_ids: z.array(z.string()), notes: z.array(z.string()) }),
  async run(input, { store, models, jobs, caller }: EvaluationContext) {
    const { prompt_identifier, prompt_version_id, tag, expected_key, rubric_id, repetitions = 1 } = input;
    const db = store.writable();
    if (prompt_identifier === undefined && prompt_version_id === undefined) {
      throw new ToolError("invalid_input", "Pass prompt_identifier or prompt_version_id.");
    }
    const version = await findPromptVersion(db, { prompt_identifier, tag, version_id: prompt_version_id });
    const prompt = { template: version.template, template_format: version.template_format };
    const { model, responseSchema, ignored, ...settings } = settingsOf(version);
    const params = { ...settings.params, ...input.params };
    const answerers = input.models ? modelRefs(input.models) : [model];
    const rubric = await findRubric(store.state, rubric_id, answerers);
    const called = rubric ? [...answerers, rubric.judge] : answerers;
    for (const ref of called) await models.find(ref);

    const datasetVersion = await findDatasetVersion(db, await findDataset(db, input), input.version_id);
    const splitIds = await findSplits(db, [...new Set(input.splits)]);
    const examples = await readExamples(db, datasetVersion, { splitIds, limit: MOST_RUNS + 1 });
    if (examples.length * repetitions * answerers.length > MOST_RUNS) {
      throw new ToolError("limit", `Examples × repetitions × models is over ${MOST_RUNS}.`, "Choose some splits.");
    }
    for (const example of examples) {
      try {
        renderText(prompt, example.input);
        expectedText(example.output, expected_key);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        throw new ToolError(
          error.code,
          `Example ${globalId("DatasetExample", example.id)}: ${error.message}`,
          error.hint,
        );
      }
    }

    const experiments = [];
    for (const ref of answerers) {
      const { id } = await createExperiment(db, {
        ...input,
        version_id: datasetVersion.id,
        name: input.name && answerers.length > 1 ? `${input.name} (${formatModelRef(ref)})` : input.name,
        metadata: { ...input.metadata, ...ref, params, prompt_version_id: globalId("PromptVersion", version.id) },
        project_name: MODEL_CALLS_PROJECT,
      });
      experiments.push({ id, ...ref });
    }
    const plan: ExperimentPlan = {
      prompt,
      params,
      responseSchema,
      rubric,
      expectedKey: expected_key,
      repetitions,
      experiments,
    };
    const providers = called.map(({ provider }) => provider);
    return {
      job_id: await jobs.submit({ kind: "experiment", input: plan, caller, providers }),
      status: "pending" as const,
      experiment_ids: experiments.map(({ id }) => globalId("Experiment", id)),
      notes: ignored.map((name) => `The prompt's ${name} is not sent to the model.`),
    };
  },
});
