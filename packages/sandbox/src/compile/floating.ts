import type { Node } from "acorn";
import { simple } from "acorn-walk";
import type { Edit } from "./entry.ts";
import type { Parsed } from "./parse.ts";

/** The parameter of a compiled program that receives the guest's `Keeper`. */
export const KEEPER = "__keeper";

/**
 * isolated-vm forgets an unhandled rejection if its promise is collected before the task ends, and the run would pass.
 * These edits hand the guest the promises that a program drops: those of call statements and of `forEach` callbacks.
 */
export function keepEdits({ text, tree }: Parsed): Edit[] {
  const edits: Edit[] = [];
  const wrap = ({ start, end }: Node, method: string): void => {
    edits.push({ start, end: start, text: ` ${KEEPER}.${method}(` }, { start: end, end, text: ")" });
  };
  if (!/async|Promise|\.then/.test(text)) return edits;
  simple(tree, {
    ExpressionStatement({ expression }) {
      const dropped =
        expression.type === "UnaryExpression" && expression.operator === "void" ? expression.argument : expression;
      if (dropped.type === "CallExpression") wrap(dropped, "value");
    },
    CallExpression({ callee, arguments: [callback] }) {
      const isForEach =
        callee.type === "MemberExpression" &&
        callee.property.type === "Identifier" &&
        callee.property.name === "forEach";
      if (isForEach && callback && /Function|Identifier/.test(callback.type)) wrap(callback, "callback");
    },
  });
  // Of two that open at one place, the outer was found later.
  return edits.reverse();
}
