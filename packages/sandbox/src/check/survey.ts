import type { AnyNode, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import { memberName } from "../compile/tree.ts";

/** Where a variable gets its only value: `source` itself, or a part of it, as in destructuring and `for…of`. */
export interface Origin {
  readonly source: AnyNode;
  readonly whole: boolean;
}

/** What a program does with names, whatever their scope. */
export interface Survey {
  /** A name has no origin if it is a parameter, is declared twice or is changed later. */
  readonly declared: ReadonlyMap<string, Origin | undefined>;
  /** Assigned without a declaration, tested with `typeof`, or hoisted out of a block: all work in sloppy mode. */
  readonly mayExist: ReadonlySet<string>;
  readonly assignedMembers: ReadonlySet<string | undefined>;
  /** The program can make globals and members that no one can see in its text. */
  readonly dynamic: boolean;
}

const IN_PATTERN = /Pattern$|^Property$|^RestElement$/;
const NO_DECLARATION = /^(AssignmentExpression|ForInStatement|ForOfStatement|FunctionDeclaration)$/;

export function survey(tree: Program): Survey {
  const declared = new Map<string, Origin | undefined>();
  const mayExist = new Set<string>();
  const changed = new Set<string>();
  const assignedMembers = new Set<string | undefined>();
  let dynamic = false;
  fullAncestor(tree, (node, _state, path, type) => {
    const parent = path.at(-2);
    if (type === "VariablePattern" && node.type === "Identifier") {
      const at = path.findLastIndex((outer) => outer !== node && !IN_PATTERN.test(outer.type));
      if (NO_DECLARATION.test(path[at]?.type ?? "")) mayExist.add(node.name);
      else declared.set(node.name, declared.has(node.name) ? undefined : originOf(path, at));
    } else if (node.type === "Identifier") {
      const isTested = parent?.type === "UnaryExpression" && parent.operator === "typeof";
      const isLoopTarget =
        (parent?.type === "ForOfStatement" || parent?.type === "ForInStatement") && parent.left === node;
      if (isTested || isLoopTarget) mayExist.add(node.name);
      if (parent?.type === "UpdateExpression" || isExtendedBy(parent, node)) changed.add(node.name);
      dynamic ||= ["globalThis", "eval", "Function"].includes(node.name);
    } else if (node.type === "MemberExpression") {
      const isAssigned = parent?.type === "AssignmentExpression" && parent.left === node;
      if (isAssigned) assignedMembers.add(memberName(node));
      const isOnGlobal = node.object.type === "ThisExpression" && !path.some(({ type }) => type === "ClassBody");
      dynamic ||= memberName(node) === "prototype" || (isAssigned && isOnGlobal);
      // An object that loses a key no longer has all those that were written.
      const isDeleted = parent?.type === "UnaryExpression" && parent.operator === "delete";
      if (isDeleted && node.object.type === "Identifier") changed.add(node.object.name);
    } else {
      dynamic ||= node.type === "WithStatement";
    }
  });
  for (const name of changed.union(mayExist)) if (declared.has(name)) declared.set(name, undefined);
  return { declared, mayExist, assignedMembers, dynamic };
}

/** `path[at]` is what declares the name at the path's end. */
function originOf(path: readonly AnyNode[], at: number): Origin | undefined {
  const [loop, , declarator] = path.slice(at - 2, at + 1);
  const hasDefault = path.slice(at).some(({ type }) => type === "AssignmentPattern");
  if (declarator?.type !== "VariableDeclarator" || hasDefault) return undefined;
  if (declarator.init) return { source: declarator.init, whole: declarator.id.type === "Identifier" };
  return loop?.type === "ForOfStatement" ? { source: loop.right, whole: false } : undefined;
}

function isExtendedBy(call: AnyNode | undefined, target: AnyNode): boolean {
  return (
    call?.type === "CallExpression" &&
    call.arguments[0] === target &&
    /^(assign|definePropert(y|ies)|setPrototypeOf)$/.test(memberName(call.callee) ?? "")
  );
}
