import { ToolError } from "@spangate/core";
import type { Model } from "../providers/registry.ts";
import { type CallScope, type CallServices, recordedCall } from "./recorded-call.ts";
import { isTokenCount, mostTokens, type Reply } from "./request.ts";

/** Within every provider's bound on the texts of one request. */
const BATCH = 96;

/** One vector for each text, in order. `key` tells these texts apart from the job's others. */
export async function embed(
  services: CallServices,
  model: Model,
  { texts, key }: { readonly texts: readonly string[]; readonly key: string },
  scope: CallScope,
): Promise<number[][]> {
  const embeddingModel = await model.embeddingModel();
  const vectors: number[][] = [];
  for (let start = 0; start < texts.length; start += BATCH) {
    const values = texts.slice(start, start + BATCH);
    const worstCase = { input: mostTokens(values), output: 0 };
    const send = async (abortSignal: AbortSignal): Promise<Reply<number[][]>> => {
      const { embeddings, usage } = await embeddingModel.doEmbed({ values, abortSignal });
      const size = (vectors[0] ?? embeddings[0])?.length;
      if (!size || embeddings.length !== values.length || embeddings.some(({ length }) => length !== size)) {
        throw new Error(`it does not hold ${values.length} vectors of one size`);
      }
      const input = isTokenCount(usage?.tokens) ? usage.tokens : worstCase.input;
      return { value: embeddings, usage: { input, output: 0 } };
    };
    const attributes = {
      "openinference.span.kind": "EMBEDDING",
      "embedding.model_name": model.id,
      "metadata.texts": values.length,
    };
    const { reply, error } = await recordedCall(
      services,
      { model, name: "embed", key: `${key}/${start}`, worstCase, send, attributes: () => attributes },
      scope,
    );
    if (error) throw new ToolError(error.code, error.message, error.hint);
    vectors.push(...(reply?.value ?? []));
  }
  return vectors;
}
