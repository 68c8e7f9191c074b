import { type AnyNode, parse } from "acorn";
import { fullAncestor } from "acorn-walk";
import { memberName } from "../compile/tree.ts";
import { exposureIn, isTriedAlone, type Path } from "./exposure.ts";
import type { Diagnostic, Finding } from "./finding.ts";
import { survey } from "./survey.ts";
import { argumentsOf, type ToolCall, toolCallOf } from "./tool-calls.ts";
import { trustIn } from "./trust.ts";

const UNKNOWN_NAME = /^(Cannot find name|No value exists in scope for the shorthand property) '/;
const UNKNOWN_MEMBER = /^Property '.*' does not exist on type '(.*?)'\./;
const NOT_ITERABLE = /^Type '(.*)' (must have a '\[Symbol\.iterator\]|is not an array type)/;
const ASSIGNED_CONSTANT = 2588;
/** Types whose members are the language's own. A tool's result may have more data than its type says, but no method. */
const CLOSED_TYPE = /^(Promise<.*>|.*\[\]|string|Math|JSON|\w+Constructor)$/;

/** Turns the compiler's diagnostics for a compiled program, most of which working code can have, into findings. */
export function inspect(source: string, diagnostics: readonly Diagnostic[], tools: readonly string[]): Finding[] {
  const tree = parse(source, { ecmaVersion: "latest", locations: true });
  const names = survey(tree);
  const { declared, mayExist, assignedMembers, dynamic } = names;
  const isExposed = exposureIn(tree, "unconditional");
  const mayBeExposed = exposureIn(tree, "conditional");
  const isGlobal = (name: string): boolean => !declared.has(name) && !mayExist.has(name);
  const callAt = (node: AnyNode): ToolCall | undefined =>
    node.type === "CallExpression" ? toolCallOf(node, tools, isGlobal) : undefined;
  const isTrusted = trustIn(names, (node) => callAt(node) !== undefined);
  const at = Map.groupBy(diagnostics, ({ pos }) => pos);
  const findings: Finding[] = [];

  function misuse(path: Path, place: AnyNode, message: string, fatal: boolean): void {
    findings.push({ kind: "misuse", message, line: lineOf(place), exposed: fatal && isExposed(path, false) });
  }

  const isSure = (value: AnyNode | null | undefined, type: string): boolean =>
    !dynamic && !isUnion(type) && Boolean(value && isTrusted(value));

  function inspectName(name: string, path: Path, { text, code }: Diagnostic): void {
    const [parent, node] = path.slice(-2) as [AnyNode, AnyNode];
    if (code === ASSIGNED_CONSTANT) misuse(path, node, `${text} Declare it with let.`, true);
    if (!UNKNOWN_NAME.test(text) || dynamic || mayExist.has(name)) return;
    const called = parent.type === "CallExpression" && parent.callee === node && !isTriedAlone(path);
    findings.push({ kind: "name", name, called, line: lineOf(node), exposed: isExposed(path, false) });
  }

  fullAncestor(tree, (node, _state, path) => {
    const call = callAt(node);
    if (call) {
      const mismatchAt = (key: AnyNode, value: AnyNode): Diagnostic | undefined =>
        isTrusted(value) ? at.get(key.start)?.[0] : undefined;
      findings.push({
        kind: "call",
        tool: call.tool,
        args: argumentsOf(call.args, { mismatchAt, declared }),
        line: lineOf(node),
        exposed: isExposed(path, true),
        uncaught: mayBeExposed(path, true),
      });
    }
    const find = (place: AnyNode, pattern: RegExp): [text: string, type: string][] =>
      (at.get(place.start) ?? []).flatMap(({ text }) => {
        const type = pattern.exec(text)?.[1];
        return type ? [[text, type]] : [];
      });
    if (node.type === "Identifier") {
      for (const diagnostic of at.get(node.start) ?? []) inspectName(node.name, path, diagnostic);
    } else if (node.type === "MemberExpression" && !assignedMembers.has(memberName(node))) {
      const use = useOf(node, path.at(-2));
      for (const [text, type] of find(node.property, UNKNOWN_MEMBER)) {
        const fails = use === "called" || (use === "read" && CLOSED_TYPE.test(type));
        misuse(path, node.property, text, fails && isSure(node.object, type));
      }
    } else if (node.type === "VariableDeclarator" && node.id.type === "ObjectPattern") {
      for (const [text, type] of node.id.properties.flatMap((property) => find(property, UNKNOWN_MEMBER))) {
        misuse(path, node, text, type.startsWith("Promise<") && isSure(node.init, type));
      }
    } else {
      const [place, value] = iteratedBy(node);
      for (const [, type] of place ? find(place, NOT_ITERABLE) : []) {
        misuse(path, node, `A value of type '${type}' is not iterable.`, isSure(value, type));
      }
    }
  });
  return findings.sort((a, b) => a.line - b.line);
}

function lineOf(node: AnyNode): number {
  return node.loc?.start.line ?? 1;
}

function useOf(member: AnyNode, parent: AnyNode | undefined): "called" | "read" | undefined {
  if (parent?.type === "CallExpression") return parent.callee === member ? "called" : undefined;
  const isRead = parent?.type === "MemberExpression" ? parent.object === member : iteratedBy(parent)[1] === member;
  return isRead ? "read" : undefined;
}

/** Where the compiler would report that a value cannot be iterated, and that value. */
function iteratedBy(node: AnyNode | undefined): (AnyNode | null | undefined)[] {
  if (node?.type === "ForOfStatement") return [node.right, node.right];
  return node?.type === "VariableDeclarator" && node.id.type === "ArrayPattern" ? [node.id, node.init] : [];
}

/** The compiler objects to a member that any one part of a union lacks. */
function isUnion(type: string): boolean {
  const outer = type.replace(/\{[^{}]*\}|<[^<>]*>|\([^()]*\)/g, "");
  return outer === type ? type.includes("|") : isUnion(outer);
}
