import type { AnyNode, CallExpression, ObjectExpression } from "acorn";
import { isFunction, memberName } from "../compile/tree.ts";
import type { Arguments, Diagnostic, KeyPath } from "./finding.ts";
import type { Survey } from "./survey.ts";

const UNKNOWN = Symbol("unknown");
const MOST_KEY_DEPTH = 4;
const SAMPLES: Record<string, unknown> = { string: "text", number: 1, boolean: true };

export interface ToolCall {
  readonly tool: string;
  readonly args: readonly AnyNode[];
}

/** `isGlobal` says whether a name is the sandbox's own here, and not a variable of the program. */
export function toolCallOf(
  { callee, arguments: args }: CallExpression,
  tools: readonly string[],
  isGlobal: (name: string) => boolean,
): ToolCall | undefined {
  if (callee.type === "Identifier" && isGlobal(callee.name)) {
    if (tools.includes(callee.name)) return { tool: callee.name, args };
    const name = callee.name === "callTool" && args[0] && literalOf(args[0]);
    return typeof name === "string" ? { tool: name, args: args.slice(1) } : undefined;
  }
  if (callee.type !== "MemberExpression" || callee.object.type !== "MemberExpression") return undefined;
  const root = callee.object.object;
  const [server, tool] = [memberName(callee.object), memberName(callee)];
  const isUpstream = root.type === "Identifier" && root.name === "mcp" && isGlobal("mcp") && server && tool;
  return isUpstream ? { tool: `mcp.${server}.${tool}`, args } : undefined;
}

export interface Knowledge extends Pick<Survey, "declared"> {
  /** The compiler's finding that a property's value is of a wrong type, if it can be believed. */
  mismatchAt(property: AnyNode, value: AnyNode): Diagnostic | undefined;
}

export function argumentsOf(args: readonly AnyNode[], { declared, mismatchAt }: Knowledge): Arguments {
  const literals = args.map(literalOf);
  if (!literals.includes(UNKNOWN)) return { known: "all", values: literals };
  const object = args.length === 1 ? written(args[0] as AnyNode, declared) : undefined;
  if (object?.type !== "ObjectExpression") return { known: "nothing" };
  const { entries, hasOthers } = propertiesOf(object);
  // An object in a variable may have been added to since.
  const mayHaveMore = hasOthers || object !== args[0];
  const values = entries.flatMap(([key, value, property]) => {
    const literal = literalOf(value);
    const known = literal === UNKNOWN ? sampleOf(mismatchAt(property, value)) : literal;
    return known === undefined || mayHaveMore ? [] : [[key, known] as const];
  });
  const paths = keyPaths(object, declared, MOST_KEY_DEPTH);
  return {
    known: "keys",
    keys: entries.map(([key]) => key),
    values: Object.fromEntries(values),
    mayHaveMore,
    innerKeys: paths.filter(({ length }) => length > 1),
  };
}

/** What a variable that is never given another value was given. */
function written(node: AnyNode, declared: Survey["declared"]): AnyNode {
  const origin = node.type === "Identifier" ? declared.get(node.name) : undefined;
  return origin?.whole ? origin.source : node;
}

function keyPaths(value: AnyNode | null | undefined, declared: Survey["declared"], depth: number): KeyPath[] {
  const node = value && depth > 0 ? written(value, declared) : undefined;
  const under = (step: string | 0, inner: AnyNode | null | undefined): KeyPath[] =>
    keyPaths(inner, declared, depth - 1).map((path) => [step, ...path]);
  if (node?.type === "ObjectExpression") {
    return propertiesOf(node).entries.flatMap(([key, inner]) => [[key], ...under(key, inner)]);
  }
  if (node?.type === "ArrayExpression") return under(0, node.elements[0]);
  if (node?.type !== "CallExpression" || memberName(node.callee) !== "map") return [];
  const [callback] = node.arguments;
  return under(0, callback && "body" in callback && isFunction(callback) ? callback.body : undefined);
}

/** A value of the type that was given, if the type that is wanted is another primitive. A `string` may be the right literal. */
function sampleOf(mismatch: Diagnostic | undefined): unknown {
  const types = /^Type '(\w+)' is not assignable to type '(string|number|boolean)'/.exec(mismatch?.text ?? "");
  return types ? SAMPLES[types[1] as string] : undefined;
}

function propertiesOf({ properties }: ObjectExpression): {
  entries: [key: string, value: AnyNode, property: AnyNode][];
  hasOthers: boolean;
} {
  const entries = properties.flatMap((property): [string, AnyNode, AnyNode][] => {
    if (property.type !== "Property" || property.computed) return [];
    const { key, value } = property;
    return [[key.type === "Identifier" ? key.name : String(literalOf(key)), value, property]];
  });
  return { entries, hasOthers: entries.length < properties.length };
}

function literalOf(node: AnyNode | null): unknown {
  switch (node?.type) {
    case "Literal":
      return node.regex || node.bigint ? UNKNOWN : node.value;
    case "TemplateLiteral":
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : UNKNOWN;
    case "UnaryExpression": {
      const operand = literalOf(node.argument);
      return node.operator === "-" && typeof operand === "number" ? -operand : UNKNOWN;
    }
    case "ArrayExpression": {
      const items = node.elements.map(literalOf);
      return items.includes(UNKNOWN) ? UNKNOWN : items;
    }
    case "ObjectExpression": {
      const { entries, hasOthers } = propertiesOf(node);
      const values = entries.map(([key, value]) => [key, literalOf(value)] as const);
      return hasOthers || values.some(([, value]) => value === UNKNOWN) ? UNKNOWN : Object.fromEntries(values);
    }
    default:
      return UNKNOWN;
  }
}
