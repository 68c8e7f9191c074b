import type { Model } from "@spangate/models";
import { APICallError, type LanguageModelMiddleware } from "ai";
import { RunStopped } from "./loop.ts";

/** Refuses a request whose worst case would take the run past `capUsd`. It stands below the SDK's retries, so it sees each one. */
export function spendCap(model: Model, capUsd: number): LanguageModelMiddleware {
  let spentUsd = 0;
  return {
    async wrapGenerate({ doGenerate, params: { prompt, tools, maxOutputTokens = 0 } }) {
      // No token is shorter than a byte.
      const mostInput = Buffer.byteLength(JSON.stringify([prompt, tools]));
      const worstUsd = model.cost({ input: mostInput, cacheWrite: mostInput, output: maxOutputTokens });
      if (spentUsd + worstUsd > capUsd) {
        throw new RunStopped(
          `The next request could cost ${worstUsd.toFixed(2)} USD, and ${spentUsd.toFixed(2)} of the cap of ${capUsd} USD (--max-usd) is used.`,
        );
      }
      try {
        const result = await doGenerate();
        const { total: input, cacheRead, cacheWrite } = result.usage.inputTokens;
        const output = result.usage.outputTokens.total;
        if (!input || output === undefined)
          throw new RunStopped("The provider does not report the tokens that it used.");
        spentUsd += model.cost({ input, output, cacheRead, cacheWrite });
        return result;
      } catch (error) {
        // A request that was refused is free, but one whose answer was lost may have been billed.
        if (!APICallError.isInstance(error) || (error.statusCode ?? 0) < 400) spentUsd += worstUsd;
        throw error;
      }
    },
  };
}
