import { type Environment, type Limits, type Log, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import type { PriceConfig } from "@spangate/traces";
import { embed } from "./calls/embed.ts";
import { type Generation, generate, type Question } from "./calls/generate.ts";
import type { CallScope, CallServices } from "./calls/recorded-call.ts";
import { openCallSpans } from "./calls/spans.ts";
import type { ProvidersConfig } from "./providers/config.ts";
import type { ModelRef } from "./providers/model-ref.ts";
import { openProviders, type Providers } from "./providers/registry.ts";
import { type Score, type Scoring, scoreAnswer } from "./scoring/score.ts";

export interface ModelsOptions {
  readonly store: Store;
  readonly providers: ProvidersConfig;
  readonly prices?: PriceConfig;
  readonly env: Environment;
  readonly limits: Limits;
  readonly log: Log;
}

export interface Answer extends Generation {
  readonly score?: Score;
}

export interface Models extends Providers {
  /** Asks one model and scores what it says. A failure is the answer's `error`; only a cancelled scope throws. */
  answer(ref: ModelRef, question: Question & { readonly scoring?: Scoring }, scope: CallScope): Promise<Answer>;
  /** One vector for each text, from `embeddingModel`. In a job, `key` tells these texts apart from its others. */
  embed(request: { readonly texts: readonly string[]; readonly key: string }, scope: CallScope): Promise<number[][]>;
}

/** Loads no SDK and no price table until a call needs it. */
export function createModels({ store, providers: config, prices, env, limits, log }: ModelsOptions): Models {
  const providers = openProviders(config, env, prices);
  const spans = openCallSpans(store, log);
  const services: CallServices = { budget: { db: store.state, capUsd: limits.dailySpendUsd }, spans };

  async function ask(ref: ModelRef, question: Question, scope: CallScope): Promise<Generation> {
    try {
      return await generate(services, await providers.find(ref), question, scope);
    } catch (error) {
      scope.signal.throwIfAborted();
      // A job may be taken by a process whose config has the provider but not this model.
      if (error instanceof ToolError) return { error: error.toJSON(), warnings: [] };
      throw error;
    }
  }

  return {
    ...providers,
    async answer(ref, { scoring = {}, ...question }, scope) {
      const generation = await ask(ref, question, scope);
      const { text: answer, span } = generation;
      if (answer === undefined) return generation;
      const prompt = question.messages.map(({ content }) => content).join("\n\n");
      const score = await scoreAnswer({ prompt, answer }, scoring, (judge, judging) =>
        ask(judge, { ...judging, key: `${question.key}/judge` }, scope),
      );
      if (score && span) await spans.addScore(span, score);
      return { ...generation, score };
    },
    async embed(request, scope) {
      if (!providers.embeddingModel) {
        throw new ToolError(
          "not_found",
          "No embedding model is set up.",
          "Give a provider an embeddingModel in the config.",
        );
      }
      return embed(services, await providers.find(providers.embeddingModel), request, scope);
    },
  };
}
