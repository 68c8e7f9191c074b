import { type AnyNode, type MemberExpression, type Program, parse } from "acorn";
import { fullAncestor } from "acorn-walk";
import { exposureIn, memberName, type Path } from "./exposure.ts";
import type { Diagnostic, Finding } from "./finding.ts";
import { argumentsOf, type ToolCall, toolCallOf } from "./tool-calls.ts";

const WRONG_TYPE = [2322, 2345];
const UNKNOWN_NAME = /^(Cannot find name|No value exists in scope for the shorthand property) '/;
const UNKNOWN_MEMBER = /^Property '.*' does not exist on type '(.*?)'\./;
/** Types whose members are the language's own. A tool's result or an object literal may have more than its type says. */
const CLOSED_TYPE = /^(Promise<.*>|.*\[\]|string|Math|JSON|\w+Constructor)$/;

/** What a program does with names, whatever their scope. */
interface Survey {
  readonly declared: Set<string>;
  /** Assigned without a declaration, tested with `typeof`, or hoisted out of a block: all work in sloppy mode. */
  readonly mayExist: Set<string>;
  readonly assignedMembers: Set<string | undefined>;
  /** The program can make globals that no one can see in its text. */
  dynamic: boolean;
}

/** Turns the compiler's diagnostics for a compiled program, most of which working code can have, into findings. */
export function inspect(source: string, diagnostics: readonly Diagnostic[], tools: readonly string[]): Finding[] {
  const tree = parse(source, { ecmaVersion: "latest", locations: true });
  const { declared, mayExist, assignedMembers, dynamic } = survey(tree);
  const isExposed = exposureIn(tree);
  const isGlobal = (name: string): boolean => !declared.has(name) && !mayExist.has(name);
  const at = new Map(diagnostics.map((diagnostic) => [diagnostic.pos, diagnostic]));

  const calls: { readonly call: ToolCall; readonly path: Path }[] = [];
  const suspects: { readonly diagnostic: Diagnostic; readonly path: Path }[] = [];
  fullAncestor(tree, (node, _state, ancestors) => {
    const call = node.type === "CallExpression" && toolCallOf(node, tools, isGlobal);
    if (call) calls.push({ call, path: [...ancestors] });
    const named = node.type === "MemberExpression" ? node.property : node.type === "Identifier" ? node : undefined;
    for (const { start } of node.type === "ObjectPattern" ? node.properties : named ? [named] : []) {
      const diagnostic = at.get(start);
      if (diagnostic) suspects.push({ diagnostic, path: [...ancestors] });
    }
  });

  // Once a variable is given a value of another type, what the compiler infers is no longer what happens.
  const inCall = (pos: number): boolean =>
    calls.some(({ call }) => call.args.some(({ start, end }) => start <= pos && pos < end));
  const typesHold = diagnostics.every(({ code, pos }) => !WRONG_TYPE.includes(code) || inCall(pos));

  const findings = calls.map(({ call, path }): Finding => {
    const args = argumentsOf(call.args, typesHold ? at : new Map());
    return { kind: "call", tool: call.tool, args, line: lineOf(path.at(-1)), exposed: isExposed(path, true) };
  });
  for (const { diagnostic, path } of suspects) {
    const node = path.at(-1) as AnyNode;
    const exposed = isExposed(path, false);
    const type = UNKNOWN_MEMBER.exec(diagnostic.text)?.[1];
    if (node.type === "Identifier" && UNKNOWN_NAME.test(diagnostic.text) && !dynamic && !mayExist.has(node.name)) {
      findings.push({ kind: "name", name: node.name, line: lineOf(node), exposed });
    } else if (node.type === "MemberExpression" && type && !assignedMembers.has(memberName(node))) {
      const fatal = typesHold && !dynamic && CLOSED_TYPE.test(type) && needsValue(node, path.at(-2));
      findings.push({ kind: "member", message: diagnostic.text, fatal, line: lineOf(node.property), exposed });
    } else if (node.type === "ObjectPattern" && type) {
      findings.push({ kind: "member", message: diagnostic.text, fatal: false, line: lineOf(node), exposed });
    }
  }
  return findings.sort((a, b) => a.line - b.line);
}

function lineOf(node: AnyNode | undefined): number {
  return node?.loc?.start.line ?? 1;
}

function needsValue(member: MemberExpression, parent: AnyNode | undefined): boolean {
  if (parent?.type === "CallExpression") return parent.callee === member;
  if (parent?.type === "MemberExpression") return parent.object === member;
  return parent?.type === "ForOfStatement" && parent.right === member;
}

function survey(tree: Program): Survey {
  const seen: Survey = { declared: new Set(), mayExist: new Set(), assignedMembers: new Set(), dynamic: false };
  fullAncestor(tree, (node, _state, ancestors, type) => {
    const parent = ancestors.at(-2);
    if (type === "VariablePattern" && node.type === "Identifier") {
      const owner = ancestors.findLast(
        (outer) => outer !== node && !/Pattern$|^Property$|^RestElement$/.test(outer.type),
      );
      const isImplicit = /^(AssignmentExpression|ForInStatement|ForOfStatement|FunctionDeclaration)$/.test(
        owner?.type ?? "",
      );
      (isImplicit ? seen.mayExist : seen.declared).add(node.name);
    } else if (node.type === "Identifier") {
      const isTested = parent?.type === "UnaryExpression" && parent.operator === "typeof";
      const isLoopTarget =
        (parent?.type === "ForOfStatement" || parent?.type === "ForInStatement") && parent.left === node;
      if (isTested || isLoopTarget) seen.mayExist.add(node.name);
      seen.dynamic ||= ["globalThis", "eval", "Function"].includes(node.name);
    } else if (node.type === "MemberExpression") {
      const isAssigned = parent?.type === "AssignmentExpression" && parent.left === node;
      if (isAssigned) seen.assignedMembers.add(memberName(node));
      seen.dynamic ||=
        memberName(node) === "prototype" ||
        (isAssigned && node.object.type === "ThisExpression" && !ancestors.some(isClass));
    } else {
      seen.dynamic ||= node.type === "WithStatement";
    }
  });
  return seen;
}

function isClass(node: AnyNode): boolean {
  return node.type === "ClassBody";
}
