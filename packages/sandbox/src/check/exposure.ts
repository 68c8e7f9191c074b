import type { AnyNode, CatchClause, Program } from "acorn";
import { ancestor } from "acorn-walk";
import { isFunction, memberName } from "../compile/tree.ts";

/** A node and its ancestors, outermost first. */
export type Path = readonly AnyNode[];

const CALLS_ITS_CALLBACK = /^(map|flatMap|forEach|filter|reduce|from|then)$/;

/**
 * Gives a test of whether a fault at a place would end the run: the place is reached, and nothing catches its failure.
 * The body of a loop counts as reached, and with "conditional" so does a branch. `rejects` is for a fault that arrives
 * as a rejected promise.
 */
export function exposureIn(
  tree: Program,
  reach: "unconditional" | "conditional",
): (path: Path, rejects: boolean) => boolean {
  const uses = new Map<string, Path[]>();
  let catchesAnything = false;
  ancestor(tree, {
    Identifier({ name }, _state, path) {
      const paths = uses.get(name) ?? [];
      paths.push([...path] as Path);
      uses.set(name, paths);
    },
    CatchClause(node) {
      catchesAnything ||= !rethrows(node);
    },
    CallExpression(node) {
      catchesAnything ||= isCatchingCall(node);
    },
  });
  const reached = new Map<string, boolean>();

  function isFunctionExposed(name: string): boolean {
    if (!reached.has(name)) {
      // Set first, so that a function's use of itself does not count.
      reached.set(name, false);
      reached.set(name, uses.get(name)?.some((path) => isExposed(path, true)) ?? false);
    }
    return reached.get(name) === true;
  }

  function isExposed(path: Path, rejects: boolean): boolean {
    let loosePromise = rejects;
    for (let index = path.length - 1; index > 0; index--) {
      const node = path[index] as AnyNode;
      const parent = path[index - 1] as AnyNode;
      if (isShieldedBy(parent, node) || (reach === "unconditional" && isBranchOf(parent, node))) return false;
      if (parent.type === "AwaitExpression" || parent.type === "ReturnStatement") loosePromise = false;
      if (!isFunction(node)) continue;
      // A promise that is kept for later may be caught anywhere.
      if (loosePromise && catchesAnything) return false;
      const isProgram = index === 2;
      if (isProgram) return true;
      const name = node.type === "FunctionDeclaration" ? node.id : parent.type === "VariableDeclarator" && parent.id;
      if (name) return name.type === "Identifier" && isFunctionExposed(name.name);
      if (parent.type !== "CallExpression") return false;
      if (parent.callee !== node && !CALLS_ITS_CALLBACK.test(memberName(parent.callee) ?? "")) return false;
      loosePromise = true;
    }
    return true;
  }

  return isExposed;
}

function isCatchingCall(node: AnyNode): boolean {
  if (node.type !== "CallExpression") return false;
  const method = memberName(node.callee) ?? "";
  return /^(catch|allSettled|any|race)$/.test(method) || (method === "then" && node.arguments.length > 1);
}

function isBranchOf(parent: AnyNode, node: AnyNode): boolean {
  switch (parent.type) {
    case "IfStatement":
    case "ConditionalExpression":
    case "WhileStatement":
      return (
        node !== parent.test &&
        !(parent.test.type === "Literal" && parent.type === "WhileStatement" && parent.test.value)
      );
    case "LogicalExpression":
      return node === parent.right;
    case "AssignmentExpression":
      return node === parent.right && ["??=", "||=", "&&="].includes(parent.operator);
    case "SwitchStatement":
      return node !== parent.discriminant;
    default:
      return parent.type === "AssignmentPattern" || parent.type === "ChainExpression";
  }
}

/** Whether the node never runs, or its failure is caught. */
function isShieldedBy(parent: AnyNode, node: AnyNode): boolean {
  switch (parent.type) {
    case "IfStatement":
      return parent.test.type === "Literal" && node === (parent.test.value ? parent.alternate : parent.consequent);
    case "TryStatement":
      return node === parent.handler || (node === parent.block && !!parent.handler && !rethrows(parent.handler));
    case "BlockStatement":
      return (
        node.type !== "FunctionDeclaration" &&
        parent.body.some(
          ({ type, start }) => start < node.start && /^(Return|Throw|Break|Continue)Statement$/.test(type),
        )
      );
    default:
      return parent.type === "ClassBody" || isCatchingCall(parent);
  }
}

/** A handler that only reports, and then throws. */
function rethrows({ body: { body } }: CatchClause): boolean {
  return body.find(({ type }) => type !== "ExpressionStatement")?.type === "ThrowStatement";
}

/** Whether the place is in a `try` of one statement, as when a program finds out whether something works. */
export function isTriedAlone(path: Path): boolean {
  return path.some((node) => node.type === "TryStatement" && node.block.body.length === 1);
}
