import type { AnyNode, Function as FunctionNode, Node } from "acorn";
import { ancestor } from "acorn-walk";
import { type Edit, insert } from "./edits.ts";
import type { Parsed } from "./parse.ts";
import { memberName } from "./tree.ts";

/** The parameter of a compiled program that receives the guest's `Rejections`. */
export const REJECTIONS = "__rejections";

/** What is done with a value here awaits it, or would name the wrapper in an error's message. */
const USES_AT_ONCE = /^(AwaitExpression|MemberExpression|ForOfStatement|SpreadElement|TaggedTemplateExpression)$/;

/** Both in the order in which they apply where several fall at one place. */
export interface Wraps {
  readonly closing: Edit[];
  readonly opening: Edit[];
}

/** Hands the guest each promise that the program makes, so that it knows of every rejection that nothing handles. */
export function watchEdits({ text, tree }: Parsed): Wraps {
  const closing: Edit[] = [];
  const opening: Edit[] = [];
  if (!/async|Promise|then|catch|finally/.test(text)) return { closing, opening };

  function wrap({ start, end }: Node, before: string, after: string): void {
    opening.push(insert(start, before));
    closing.push(insert(end, after));
  }

  function wrapPromise(node: AnyNode, _state: unknown, path: AnyNode[]): void {
    const parent = path.at(-2) as AnyNode;
    const isTakenApart = parent.type === "VariableDeclarator" && parent.id.type !== "Identifier";
    const isCalled = "callee" in parent && parent.callee === node;
    if (!makesPromise(node) || isTakenApart || isCalled || USES_AT_ONCE.test(parent.type)) return;
    wrap(node, ` ${REJECTIONS}.watch(`, ")");
  }

  // An async function cannot name its own promise, so a plain function takes its place and calls it.
  function wrapFunction(node: FunctionNode, _state: unknown, path: AnyNode[]): void {
    const parent = path.at(-2) as AnyNode;
    if (!node.async || node.generator || /^(ExpressionStatement|MemberExpression)$/.test(parent.type)) return;
    if (node.body.type === "BlockStatement" && node.body.body.length === 0) return;
    const open = `{ return ${REJECTIONS}.watchWork((`;
    const apply = ").apply(this, __args)) }";
    if (node.type === "ArrowFunctionExpression") {
      wrap(node, `(...__args) => ${open}`, ")(...__args)) }");
    } else if (text[node.start] !== "(") {
      wrap(node, `function ${node.id?.name ?? ""}(...__args) ${open}`, apply);
      if (node.id) opening.push({ start: node.id.start, end: node.id.end, text: "" });
    } else if (!text.slice(node.start, node.end).includes("super")) {
      const keyword = text.indexOf("async", parent.start);
      // In a class, the keyword may be all that parts the method from a field with no semicolon.
      const isFirstWord = parent.type === "MethodDefinition" && !parent.static;
      opening.push({ start: keyword, end: keyword + "async".length, text: isFirstWord ? ";" : "" });
      wrap(node, `(...__args) ${open}async function`, apply);
    }
  }

  ancestor(tree, { CallExpression: wrapPromise, NewExpression: wrapPromise, Function: wrapFunction });
  // The walk finds a node after those inside it.
  return { closing, opening: opening.reverse() };
}

function makesPromise(node: AnyNode): boolean {
  if (!("callee" in node)) return false;
  const { callee } = node;
  const owner = callee.type === "MemberExpression" ? callee.object : callee;
  return (
    (owner.type === "Identifier" && owner.name === "Promise") || /^(then|catch|finally)$/.test(memberName(callee) ?? "")
  );
}
