import type { APICallError } from "@ai-sdk/provider";
import { type ErrorBody, messageOf, ToolError } from "@spangate/core";
import { type Provider, scrub } from "../providers/provider.ts";

export interface Failure {
  readonly error: ErrorBody;
  /** Whether the provider may have done the work. Such a request counts in full towards the cap, and is not repeated. */
  readonly maybeBilled: boolean;
  /** Present when another try may work. */
  readonly retry?: { readonly afterMs: number | undefined };
}

const LONGEST_RETRY_WAIT_MS = 60_000;
const LONGEST_DETAIL = 300;
const NEVER_SENT = /^AI_(?:UnsupportedFunctionality|InvalidArgument|InvalidPrompt)Error$/;
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|CONNECT_TIMEOUT|CERT|SSL|TLS/;

/** What went wrong with a request that threw, in words that are safe to store. */
export function explainFailure(provider: Provider, thrown: unknown): Failure {
  const { statusCode, responseHeaders, responseBody, isRetryable } = thrown as Partial<APICallError>;
  const brief = (text: string): string => scrub(provider, text, "error").slice(0, LONGEST_DETAIL).toWellFormed().trim();
  const upstream = (problem: string, hint?: string): ErrorBody => ({
    code: "upstream",
    message: `${provider.name} ${problem}`,
    hint,
  });
  const checkAddress = `Check the address and type of providers.${provider.name}.`;

  const oversized = causes(thrown).find((cause) => cause instanceof ToolError);
  if (oversized) return { error: oversized.toJSON(), maybeBilled: true };
  if (thrown instanceof Error && NEVER_SENT.test(thrown.name)) {
    const message = `${provider.name} cannot take this request: ${brief(thrown.message)}`;
    return { error: { code: "invalid_input", message }, maybeBilled: false };
  }
  if (statusCode === undefined && isRetryable) {
    const detail = brief(messageOf(thrown));
    return causes(thrown).some((cause) => "code" in cause && NEVER_CONNECTED.test(String(cause.code)))
      ? {
          error: upstream(`could not be reached: ${detail}`, checkAddress),
          maybeBilled: false,
          retry: { afterMs: undefined },
        }
      : { error: upstream(`closed the connection without answering: ${detail}`), maybeBilled: true };
  }
  if (statusCode === undefined || statusCode < 300) {
    const body = responseBody === "" ? "an empty body" : brief(responseBody ?? messageOf(thrown));
    return { error: upstream(`sent a reply that is not a model's answer: ${body}`, checkAddress), maybeBilled: true };
  }

  const problem = `answered HTTP ${statusCode}: ${brief(messageOf(thrown))}`;
  if (!isRetryable) {
    const hint = statusCode === 401 || statusCode === 403 ? "Check its API key." : undefined;
    return { error: upstream(problem, statusCode < 400 ? checkAddress : hint), maybeBilled: false };
  }
  const afterMs = retryAfterMs(responseHeaders ?? {});
  if (afterMs !== undefined && afterMs > LONGEST_RETRY_WAIT_MS) {
    return { error: upstream(problem, `It asks for a wait of ${Math.ceil(afterMs / 1000)} s.`), maybeBilled: false };
  }
  return { error: upstream(problem, "Try again later."), maybeBilled: false, retry: { afterMs } };
}

function causes(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causes(error.cause)] : [];
}

function retryAfterMs(headers: Record<string, string>): number | undefined {
  const header = headers["retry-after"] || undefined;
  return [Number(headers["retry-after-ms"]), Number(header) * 1000, Date.parse(header ?? "") - Date.now()].find(
    Number.isFinite,
  );
}
