import type { ErrorCode } from "@spangate/core";
import type { ModelRef } from "@spangate/models";
import { z } from "zod";
import { storedName, storedText } from "../records/storable.ts";

const MOST_CHARACTERS = 1_000_000;
const MOST_MODELS = 32;

export const longText = storedText.max(MOST_CHARACTERS).refine((text) => text.trim() !== "", "It is empty");

export const modelMap = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
export type ModelMap = z.output<typeof modelMap>;

/** In the order given, each model once. */
export function modelRefs(models: ModelMap): ModelRef[] {
  return Object.entries(models).flatMap(([provider, ids]) =>
    Array.from(new Set([ids].flat()), (model) => ({ provider, model })),
  );
}

export const modelsInput = z
  .record(storedName, z.union([storedName, z.array(storedName).min(1)]))
  .refine((models) => modelRefs(models).length > 0, "Name at least one model; listModels() shows them")
  .refine((models) => modelRefs(models).length <= MOST_MODELS, `Name at most ${MOST_MODELS} models`)
  .describe('Provider to model id or ids: {openai: "gpt-4.1-nano", local: ["a", "b"]}');

export const limitInput = (fallback: number, most: number): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).max(most).default(fallback);

export const waitInput = z
  .int()
  .min(0)
  .max(300_000)
  .default(0)
  .describe("Returns sooner if the job finishes; keep it under the program's timeout");

export const scoringInputs = {
  expected_output: longText.optional().describe("Scores an answer by its words in common with this, 0 to 100"),
  rubric_id: storedName.optional().describe("From createRubric: a judge model scores, 0 to 100"),
};

export const storeIdInput = storedName.optional().describe("A RAG store whose best chunks are added to the prompt");

export const errorOutput = z.object({
  code: z.string() as z.ZodType<ErrorCode>,
  message: z.string(),
  hint: z.string().optional(),
});

export const pendingOutput = z.object({ job_id: z.string(), status: z.literal("pending") });
export type Pending = z.output<typeof pendingOutput>;
