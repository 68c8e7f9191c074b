import { type ScanToken, scanSync } from "libpg-query";
import { refuse } from "../refusals.ts";

const tokenTypes = { operator: 265, param: 267 };

/** Keywords after which a value follows. Most other keywords can be a column's name. */
const beforeValue = new Set(
  `select distinct all where having on and or not case when then else in between symmetric like ilike to escape by limit
  offset from for zone rows range groups first next both leading trailing placing interval date timestamp
  timestamptz`.split(/\s+/),
);

export function tokensOf(sql: string): ScanToken[] {
  return scanSync(sql).tokens.filter(({ tokenName }) => !tokenName.endsWith("_COMMENT"));
}

/** Numbers each `?` that stands where a value is expected. Anywhere else it is one of jsonb's operators. */
export function numberParams(sql: string, tokens: readonly ScanToken[]): { sql: string; paramCount: number } {
  const bytes = Buffer.from(sql);
  let numbered = "";
  let copied = 0;
  let marks = 0;
  let highest = 0;
  let expectsValue = true;
  for (const { text, tokenType, keywordKind, start, end } of tokens) {
    if (tokenType === tokenTypes.param) highest = Math.max(highest, Number(text.slice(1)));
    if (tokenType !== tokenTypes.operator || !text.includes("?")) {
      expectsValue = keywordKind > 0 ? beforeValue.has(text.toLowerCase()) : /^[-+*/<>=~!@#%^&|,([:]+$/.test(text);
      continue;
    }
    numbered += bytes.toString("utf8", copied, start);
    copied = end;
    // The scanner takes `=?` or `?||?` as one operator.
    for (let rest = text; rest; ) {
      const isParam: boolean = expectsValue && rest.startsWith("?");
      const part: string = isParam ? "?" : (/^(\?[|&]?|@\?|[^?]+)/.exec(rest)?.[0] ?? rest);
      numbered += isParam ? ` $${++marks} ` : ` ${part} `;
      rest = rest.slice(part.length);
      expectsValue = !isParam;
    }
  }
  if (marks > 0 && highest > 0) refuse("The statement mixes ? with $1.", "Write every parameter as ?.");
  return { sql: numbered + bytes.toString("utf8", copied), paramCount: marks + highest };
}

/** Finds the alias of the select item that starts at `location`, given its folded form. */
export type AliasSpelling = (folded: string, location: number) => string;

/** PostgreSQL folds an alias, but a program that says `AS totalCost` reads `row.totalCost`. */
export function aliasSpelling(tokens: readonly ScanToken[]): AliasSpelling {
  const indexes = new Map(tokens.map(({ start }, at) => [start, at]));
  return (folded, location) => {
    let depth = 0;
    for (let at = (indexes.get(location) ?? tokens.length) + 1; at < tokens.length; at++) {
      const [before, token] = tokens.slice(at - 1, at + 1) as [ScanToken, ScanToken];
      if (before.text === "(" || before.text === "[") depth++;
      if (before.text === ")" || before.text === "]") depth--;
      if (depth === 0 && (token.text === "," || token.text === `"${folded}"`)) break;
      const endsValue = before.keywordKind > 0 ? /^(as|end)$/i.test(before.text) : /[\w"')\]]$/.test(before.text);
      if (depth === 0 && endsValue && token.text.toLowerCase() === folded) return token.text;
    }
    return folded;
  };
}
