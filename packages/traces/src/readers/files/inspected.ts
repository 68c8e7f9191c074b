import { parseJson } from "../json.ts";

const quoted = String.raw`'[^'\\\n]*(?:\\.[^'\\\n]*)*'?|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\x60[^\x60\\\n]*(?:\\.[^\x60\\\n]*)*\x60?`;
const omitted = String.raw`\[(?:Object|Array)\]|\.\.\. \d+ more items?`;
const token = new RegExp(
  String.raw`(${quoted})(\.\.\. \d+ more characters?| \+)?|(${omitted})|\[Object: null prototype\]|\b[A-Za-z_][\w$]*(:| (?=\{))?`,
  "g",
);
const escapes: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v" };

/** Reads an object as Node's `console.dir` prints it, which is how the JavaScript SDK's console exporter writes spans. */
export function parseInspected(text: string): unknown {
  let earlierLines = "";
  const json = text.replace(token, (match: string, string?: string, after?: string, left?: string, suffix?: string) => {
    if (string !== undefined) {
      const value = earlierLines + unescaped(string.slice(1, -1));
      earlierLines = after === " +" ? value : "";
      return after === " +" ? "" : JSON.stringify(value + (after ?? ""));
    }
    if (left !== undefined || match === "NaN" || match === "Infinity") return JSON.stringify(match);
    if (suffix === ":") return `"${match.slice(0, -1)}":`;
    // The name of a class, before its braces.
    if (suffix === " " || match.startsWith("[")) return "";
    return match === "undefined" ? "null" : match;
  });
  return parseJson(json);
}

function unescaped(text: string): string {
  return text.replace(
    /\\(?:x([\dA-F]{2})|u([\dA-F]{4})|(.))/gi,
    (_match: string, x?: string, u?: string, char?: string) =>
      char === undefined ? String.fromCharCode(Number.parseInt(x ?? u ?? "", 16)) : (escapes[char] ?? char),
  );
}
