import type { AnyNode } from "acorn";
import { memberName } from "../compile/tree.ts";
import type { Survey } from "./survey.ts";

const KEEPS_ITS_KIND = /^(map|flatMap|filter|slice|sort|toSorted|split|join|trim)$/;
/** Bounds a chain of variables, which may be a circle. */
const MOST_STEPS = 50;

/**
 * Gives a test of whether an expression's value is sure to have the type that the compiler infers. Most need not: a
 * variable that began as "" is a string to the compiler, even after a row's number is put in it.
 */
export function trustIn(
  { declared, assignedMembers }: Survey,
  isToolCall: (node: AnyNode) => boolean,
): (node: AnyNode) => boolean {
  /** With `deep`, the same must hold for all that is inside the value. */
  function trusts(node: AnyNode | null | undefined, deep: boolean, steps: number): boolean {
    if (steps > MOST_STEPS) return false;
    const also = (inner: AnyNode | null | undefined, all = deep): boolean => trusts(inner, all, steps + 1);
    switch (node?.type) {
      case "Literal":
      case "TemplateLiteral":
        return true;
      case "ArrayExpression":
        return !deep;
      case "NewExpression":
        return !deep && node.callee.type === "Identifier" && /^(Map|Set|Date)$/.test(node.callee.name);
      case "AwaitExpression":
        return also(node.argument);
      case "MemberExpression":
        return !assignedMembers.has(memberName(node)) && also(node.object, true);
      case "Identifier": {
        const origin = declared.get(node.name);
        return origin ? also(origin.source, deep || !origin.whole) : /^(Math|JSON|Object|Array)$/.test(node.name);
      }
      case "CallExpression": {
        const { callee, arguments: args } = node;
        if (isToolCall(node)) return true;
        if (callee.type !== "MemberExpression") return false;
        const method = memberName(callee) ?? "";
        if (method !== "all") return !deep && KEEPS_ITS_KIND.test(method) && also(callee.object);
        return (
          !deep || (args[0]?.type === "ArrayExpression" && args[0].elements.every((item) => item && isToolCall(item)))
        );
      }
      default:
        return false;
    }
  }
  return (node) => trusts(node, false, 0);
}
