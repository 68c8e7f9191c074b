import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

/** Traces quote models, so text that looks like a special token is counted as the text that it is. */
export const tokensIn = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });
